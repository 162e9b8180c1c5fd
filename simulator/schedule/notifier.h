// Runs the program's callbacks. Event callbacks get their own thread, as on real drivers, because the thread that
// triggers one may hold a lock that the callback needs.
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

  // Ends a call. Runs the callbacks of Registry::Defer() on this thread, and waits briefly for those of Post(), so that
  // they come at the same point in every run unless they block.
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
