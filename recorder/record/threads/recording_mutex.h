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
    Acquire();
    if (catch_up_) std::exchange(catch_up_, nullptr)();
  }
  void unlock() {
    mutex_.unlock();
    --sections_;
  }

  // For the logs. The second needs the lock.
  std::unique_lock<RecordingMutex> LockWithoutCatchingUp() {
    Acquire();
    return {*this, std::adopt_lock};
  }
  void CatchUpAtNextLock(std::function<void()> catch_up) { catch_up_ = std::move(catch_up); }

  // Whether this thread holds the lock, or is writing its log. A call that finds it so comes from a signal handler, or
  // from the exit handlers after one, and must not wait for the lock.
  static bool HeldHere() { return sections_ != 0; }
  static int& SectionsOfThisThread() { return sections_; }  // A log counts itself in and out.

 private:
  void Acquire() {
    ++sections_;
    mutex_.lock();
  }

  static inline constinit thread_local int sections_ = 0;
  std::mutex mutex_;
  std::function<void()> catch_up_;
};

using RecordingLock = std::unique_lock<RecordingMutex>;

}  // namespace cltape
