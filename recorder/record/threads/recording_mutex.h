// The lock of a recording. It is never held while the driver or the program runs.
#pragma once

#include <functional>
#include <mutex>
#include <utility>

namespace cltape {

// Threads log some calls without it. Whoever locks it catches up with those first, and so sees the model as it is.
class RecordingMutex {
 public:
  void lock() {
    LockAsItIs();
    if (catch_up_) std::exchange(catch_up_, nullptr)();
  }
  void unlock() {
    mutex_.unlock();
    --sections_;
  }

  // For the logs: locks it and lets them go on; and with it held, says what the next lock() must do.
  void LockAsItIs() {
    ++sections_;
    mutex_.lock();
  }
  void FallBehind(std::function<void()> catch_up) { catch_up_ = std::move(catch_up); }

  // Whether this thread holds the lock, or is writing its log. A call that finds it so comes from a signal handler, or
  // from the exit handlers after one, and must not wait for the lock.
  static bool HeldHere() { return sections_ != 0; }
  static int& SectionsOfThisThread() { return sections_; }  // A log counts itself in and out.

 private:
  static inline constinit thread_local int sections_ = 0;
  std::mutex mutex_;
  std::function<void()> catch_up_;
};

using RecordingLock = std::unique_lock<RecordingMutex>;

}  // namespace cltape
