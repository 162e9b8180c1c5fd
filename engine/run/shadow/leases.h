// Lets a thread have the cells of a page to itself, so that it changes them with no atomic operation.
//
// Each page has a word. The first thread of a launch to come there writes its *token* into it, and holds the page for
// as long as that is its token. A second thread makes the page *shared* for the rest of the launch, once the first has
// let go.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace cltape::engine {

class Leases {
 public:
  static constexpr uint64_t kMostThreads = 1 << 12;

  // Words below `since` are from earlier launches. It is a multiple of kMostThreads, and not 0.
  explicit Leases(uint64_t since) : shared_(since), threads_(1) { threads_[0].token = since + kMostThreads; }

  // Only while one thread runs.
  void SetThreads(size_t count);

  uint64_t shared() const { return shared_; }
  uint64_t TokenOf(size_t thread) const { return threads_[thread].token.load(std::memory_order_acquire); }
  uint64_t NextSince() const;

  // If no other thread has been there. It lets go of no page.
  bool TakeIfFree(uint64_t& page, uint64_t token);

  // These are for a thread that is between two accesses, and may change its token.

  // Returns whether the thread now holds the page. If not, the page is shared.
  bool Take(uint64_t& page, uint64_t& token, bool wants_to_hold);
  void LetGo(uint64_t& token) {
    token += kMostThreads;
    Of(token).token.store(token, std::memory_order_release);
  }
  void LetGoIfAsked(uint64_t& token) {
    if (Of(token).asked.load(std::memory_order_relaxed) == token) LetGo(token);
  }

 private:
  struct alignas(64) Thread {
    std::atomic<uint64_t> token;
    std::atomic<uint64_t> asked;  // The token that another thread waits for it to give up.
  };

  Thread& Of(uint64_t token) { return threads_[token % kMostThreads]; }
  bool IsForeign(uint64_t found, uint64_t token) const {
    return found > shared_ && found % kMostThreads != token % kMostThreads;
  }
  bool GivesNewLeases() const;

  const uint64_t shared_;
  std::vector<Thread> threads_;
  std::atomic<uint64_t> waits_ = 0;
};

}  // namespace cltape::engine
