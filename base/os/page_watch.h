// Notices when the program touches memory that it must leave alone, by protecting its pages and handling SIGSEGV.
// The first touch ends the watch, and the program goes on. Each new watch takes the signal back from a handler that
// came later, such as a test framework's, and other faults go on to that.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/os/pages.h"

namespace cltape {

class PageWatch {
 public:
  struct Touch {
    const char* address = nullptr;
    bool write = false;  // False also where the processor doesn't say.
  };

  // Runs on a thread of its own, while the thread that touched waits for it, for at most a second.
  using Receiver = std::function<void(Touch)>;

  // Watches the whole pages in the range. Nothing is watched in the calling thread's stack, or past
  // kMaxWatches, or once the process has begun to exit.
  PageWatch(const void* begin, uint64_t size, Receiver receiver = {});
  PageWatch(const PageWatch&) = delete;
  PageWatch& operator=(const PageWatch&) = delete;
  ~PageWatch();

  std::optional<Touch> touch() const;

  // Each takes up to two of the 65,530 mappings that Linux gives a process.
  static constexpr int kMaxWatches = 16384;

  // While it lives, a fault that no watch explains puts these lines on standard error. They must outlive it.
  class LastWords {
   public:
    explicit LastWords(const std::string& lines);
    LastWords(const LastWords&) = delete;
    LastWords& operator=(const LastWords&) = delete;
    ~LastWords();
  };

  // Lets cltape's own code use a range for a while, whatever watches it.
  class Lift {
   public:
    Lift(const void* begin, uint64_t size);
    Lift(Lift&&) = default;
    ~Lift();

   private:
    std::vector<std::pair<int, uint64_t>> lifted_;  // Slots, and the serial numbers of their watches.
  };

 private:
  int slot_ = -1;
};

}  // namespace cltape
