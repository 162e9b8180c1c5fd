// Notices when the program touches memory that it must leave alone, by protecting its pages and handling SIGSEGV.
// The first touch ends the watch, and the program goes on. Other faults go to the handler that was there before.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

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

  static uint64_t PageSize();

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
