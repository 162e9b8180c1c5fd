#include "simulator/schedule/notifier.h"

#include <algorithm>

#include "simulator/calls/state.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {

void Notifier::Start() {
  if (!thread_.joinable()) thread_ = std::thread(&Notifier::Serve, this);
}

void Notifier::Post(std::function<void()> callback) {
  Start();
  posted_.push_back(std::move(callback));
  ++total_;
  changed_.notify_all();
}

void Notifier::Settle(std::unique_lock<std::mutex>& lock) {
  RunDeferred(lock);
  const uint64_t due = total_;
  if (std::exchange(settled_, due) == due || std::this_thread::get_id() == thread_.get_id()) return;
  // A callback that needs a lock which this thread holds times out every time, so halve the wait after a timeout.
  const bool in_time = changed_.wait_for(lock, patience_, [&] { return done_ >= due; });
  patience_ = std::clamp(in_time ? patience_ + kLeastPatience : patience_ / 2, kLeastPatience, kMostPatience);
}

// A callback is destroyed under the lock, because it may hold the last reference to an object.
void Notifier::RunDeferred(std::unique_lock<std::mutex>& lock) {
  for (auto deferred = state_.objects.TakeDeferred(); !deferred.empty(); deferred = state_.objects.TakeDeferred()) {
    lock.unlock();
    for (const auto& callback : deferred) callback();
    lock.lock();
    deferred.clear();
  }
}

void Notifier::Stop() {
  {
    const std::lock_guard lock(state_.mutex);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Notifier::Serve() {
  // Most drivers run a callback's command in the end even without a flush, so do that once the program is idle.
  constexpr std::chrono::milliseconds kIdleTime(250);
  std::unique_lock lock(state_.mutex);
  while (!posted_.empty() || !stopping_) {
    if (posted_.empty()) {
      const uint64_t activity = state_.activity;
      const bool woken = changed_.wait_for(lock, kIdleTime, [&] { return !posted_.empty() || stopping_; });
      if (!woken && activity == state_.activity) state_.scheduler->RunObserved(/*flushed_only=*/false);
    } else {
      const std::function<void()> callback = std::move(posted_.front());
      posted_.pop_front();
      lock.unlock();
      callback();
      lock.lock();
      ++done_;
      changed_.notify_all();
    }
    RunDeferred(lock);
  }
}

}  // namespace cltape::sim
