// Notices when the program touches memory that it must leave alone, by protecting its pages. The first touch ends the
// watch, and the program goes on. To hand the memory to write() or its kin is a touch too. Only watch what no correct
// program may touch: a thread that blocks SIGSEGV dies there.
//
// Under AddressSanitizer a watch with a receiver uses its poisoning instead. That is exact to the byte, and the
// sanitizer's own report ends the program.
//
// A forked child has a copy of the memory that is its own to use, so there each watch with a receiver has ended.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/os/memory/pages.h"

namespace cltape {

class PageWatch {
 public:
  struct Touch {
    const char* address = nullptr;
    bool write = false;  // False also where the processor doesn't say.
  };

  // Runs on a thread of its own, while the thread that touched waits for it, for at most a second.
  using Receiver = std::function<void(Touch)>;

  // Protects the whole pages in the range, but none in the calling thread's stack. Nothing is watched past kMaxWatches,
  // or once the process has begun to exit.
  PageWatch(const void* begin, uint64_t size, Receiver receiver = {});
  PageWatch(const PageWatch&) = delete;
  PageWatch& operator=(const PageWatch&) = delete;
  ~PageWatch();

  std::optional<Touch> touch() const;

  // Each takes up to two of the 65,530 mappings that Linux gives a process.
  static constexpr int kMaxWatches = 16384;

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
