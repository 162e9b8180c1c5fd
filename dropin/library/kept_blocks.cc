// The drop-in's own operator new, which nothing outside it sees. A call makes and drops dozens of objects, and in a
// recording or a replay malloc() clears each block for the program's sake. So a thread keeps some that it has freed.
// They stay malloc()'s blocks, which any thread may free.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

#include "cltape/data.h"

namespace cltape::dropin {
namespace {

struct KeptBlock {
  KeptBlock* next;
  size_t bytes;  // Of the list from here on.
};

// Small sizes go in steps. Large ones double, with a little to spare for what goes with a chunk of data.
constexpr size_t kSizeStep = sizeof(KeptBlock);
constexpr size_t kLargestSmall = 2048;
constexpr size_t kSpare = 128;
constexpr size_t kLargestKept = kChunkSize + kSpare;

struct Shelf {
  size_t number;
  size_t block_size;
};

constexpr Shelf ShelfOf(size_t size) {
  if (size <= kLargestSmall) {
    const size_t steps = (std::max(size, kSizeStep) + kSizeStep - 1) / kSizeStep;
    return {steps, steps * kSizeStep};
  }
  const size_t power = std::bit_ceil(size - kSpare);
  return {kLargestSmall / kSizeStep + std::bit_width(power / kLargestSmall), power + kSpare};
}

// A shelf takes a block for as long as it has less.
constexpr size_t kKeptOnAShelf = size_t{16} << 10;

// It has no destructor, because exit handlers make calls after those have run.
struct KeptBlocks {
  enum class State : uint8_t { kUnused, kOpen, kEnded };
  std::array<KeptBlock*, ShelfOf(kLargestKept).number + 1> shelves;
  State state;
};
constinit thread_local KeptBlocks kept_blocks = {};

// The compiler would ask the dynamic linker for the address again at each use.
KeptBlocks& OwnBlocks() {
  KeptBlocks* own = &kept_blocks;
  asm("" : "+r"(own));
  return *own;
}

struct FreeAtThreadEnd {
  ~FreeAtThreadEnd() {
    kept_blocks.state = KeptBlocks::State::kEnded;
    for (KeptBlock*& list : kept_blocks.shelves) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
  }
};

[[gnu::noinline]] void* NewBlock(size_t size) {
  if (kept_blocks.state == KeptBlocks::State::kUnused) {
    kept_blocks.state = KeptBlocks::State::kOpen;
    [[maybe_unused]] thread_local const FreeAtThreadEnd at_end;
  }
  void* block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace
}  // namespace cltape::dropin

[[gnu::noinline]] void* operator new(size_t size) {
  using namespace cltape::dropin;
  if (size > kLargestKept) return NewBlock(size);
  const Shelf shelf = ShelfOf(size);
  KeptBlock*& list = kept_blocks.shelves[shelf.number];
  return list != nullptr ? std::exchange(list, list->next) : NewBlock(shelf.block_size);
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }

[[gnu::noinline]] void operator delete(void* block, size_t size) noexcept {
  using namespace cltape::dropin;
  KeptBlocks& kept = OwnBlocks();
  if (block == nullptr || size > kLargestKept || kept.state != KeptBlocks::State::kOpen) return std::free(block);
  const Shelf shelf = ShelfOf(size);
  KeptBlock*& list = kept.shelves[shelf.number];
  const size_t bytes = list != nullptr ? list->bytes : 0;
  if (bytes >= kKeptOnAShelf) return std::free(block);
  list = new (block) KeptBlock{list, bytes + shelf.block_size};
}
