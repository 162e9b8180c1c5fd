#include "engine/run/shadow/leases.h"

#include <algorithm>
#include <thread>

namespace cltape::engine {

void Leases::SetThreads(size_t count) {
  const uint64_t first = TokenOf(0);
  threads_ = std::vector<Thread>(count);
  for (size_t i = 0; i < count; ++i) threads_[i].token = first + i;
}

uint64_t Leases::NextSince() const {
  uint64_t last = 0;
  for (size_t i = 0; i < threads_.size(); ++i) last = std::max(last, TokenOf(i));
  return (last / kMostThreads + 1) * kMostThreads;
}

// Where each group goes over the same pages, the threads would take turns. So after some waits, no page is held anew.
bool Leases::GivesNewLeases() const { return waits_.load(std::memory_order_relaxed) < 32 * threads_.size(); }

bool Leases::TakeIfFree(uint64_t& page, uint64_t token) {
  const std::atomic_ref word(page);
  uint64_t found = word.load(std::memory_order_acquire);
  return found != shared_ && !IsForeign(found, token) && GivesNewLeases() &&
         word.compare_exchange_strong(found, token, std::memory_order_acq_rel);
}

bool Leases::Take(uint64_t& page, uint64_t& token, bool wants_to_hold) {
  constexpr uint64_t kQuickLooks = 2000;
  const std::atomic_ref word(page);
  for (uint64_t found = word.load(std::memory_order_acquire); found != shared_;) {
    const bool foreign = IsForeign(found, token);
    if (foreign && TokenOf(found % kMostThreads) == found) {
      waits_.fetch_add(1, std::memory_order_relaxed);
      LetGo(token);  // So that no two wait for each other.
      for (uint64_t looks = 0; TokenOf(found % kMostThreads) == found; ++looks) {
        Of(found).asked.store(found, std::memory_order_relaxed);
        // A long wait must not count as the processor time of this thread's group.
        looks < kQuickLooks ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
    const bool holds = wants_to_hold && !foreign && GivesNewLeases();
    if (word.compare_exchange_strong(found, holds ? token : shared_, std::memory_order_acq_rel)) return holds;
  }
  return false;
}

}  // namespace cltape::engine
