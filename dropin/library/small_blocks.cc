// The drop-in's own operator new, which nothing outside it sees. A call makes and drops dozens of small objects, and in
// a recording or a replay malloc() clears each block for the program's sake. So a thread keeps some that it has freed.
// They stay malloc()'s blocks, which any thread may free.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

namespace cltape::dropin {
namespace {

constexpr size_t kSizeStep = 16;
constexpr size_t kLargestKept = 2048;
constexpr size_t kKeptOfEachSize = size_t{16} << 10;

struct KeptBlock {
  KeptBlock* next;
  size_t bytes;  // Of the list from here on.
};

// It has no destructor, because exit handlers make calls after those have run.
struct KeptBlocks {
  enum class State : uint8_t { kUnused, kOpen, kEnded };
  std::array<KeptBlock*, kLargestKept / kSizeStep + 1> by_size;
  State state;
};
constinit thread_local KeptBlocks kept_blocks = {};

struct FreeAtThreadEnd {
  ~FreeAtThreadEnd() {
    kept_blocks.state = KeptBlocks::State::kEnded;
    for (KeptBlock*& list : kept_blocks.by_size) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
  }
};

constexpr size_t StepsOf(size_t size) { return (std::max(size, sizeof(KeptBlock)) + kSizeStep - 1) / kSizeStep; }

[[gnu::noinline]] void* NewBlock(size_t size) {
  if (kept_blocks.state == KeptBlocks::State::kUnused) {
    kept_blocks.state = KeptBlocks::State::kOpen;
    [[maybe_unused]] thread_local const FreeAtThreadEnd at_end;
  }
  void* block = std::malloc(size <= kLargestKept ? StepsOf(size) * kSizeStep : size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace
}  // namespace cltape::dropin

[[gnu::noinline]] void* operator new(size_t size) {
  using namespace cltape::dropin;
  if (size > kLargestKept) return NewBlock(size);
  KeptBlock*& list = kept_blocks.by_size[StepsOf(size)];
  return list != nullptr ? std::exchange(list, list->next) : NewBlock(size);
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }

[[gnu::noinline]] void operator delete(void* block, size_t size) noexcept {
  using namespace cltape::dropin;
  KeptBlocks& kept = kept_blocks;
  if (block == nullptr || size > kLargestKept || kept.state != KeptBlocks::State::kOpen) return std::free(block);
  KeptBlock*& list = kept.by_size[StepsOf(size)];
  const size_t bytes = (list != nullptr ? list->bytes : 0) + StepsOf(size) * kSizeStep;
  if (bytes > kKeptOfEachSize) return std::free(block);
  list = new (block) KeptBlock{list, bytes};
}
