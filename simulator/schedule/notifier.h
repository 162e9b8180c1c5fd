// Runs the program's callbacks. Those of events have a thread of their own, as on real drivers: the thread that
// makes one due may hold a lock that the callback needs.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace cltape::sim {

struct State;

// All but Stop() need the simulator's lock.
class Notifier {
 public:
  explicit Notifier(State& state) : state_(state) {}

  void Start();
  void Post(std::function<void()> callback);

  // At the end of a call. Runs the deferred callbacks, and gives the posted ones a moment, so that they come at the
  // same point in every run unless they block.
  void Settle(std::unique_lock<std::mutex>& lock);

  // Runs what has been posted, and ends the thread.
  void Stop();

 private:
  static constexpr std::chrono::milliseconds kLeastPatience{2};
  static constexpr std::chrono::milliseconds kMostPatience{500};

  void Serve();
  void RunDeferred(std::unique_lock<std::mutex>& lock);

  State& state_;
  std::thread thread_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> posted_;
  uint64_t total_ = 0;
  uint64_t done_ = 0;
  uint64_t settled_ = 0;
  std::chrono::milliseconds patience_ = kMostPatience;
  bool stopping_ = false;
};

}  // namespace cltape::sim
