#include <cstdlib>

#include "base/os/memory/zeroed_heap.h"
#include "base/os/shared_library.h"

namespace cltape {
namespace {

bool ReusedBlocksAreZero() {
  constexpr size_t kSize = 1024;
  bool zero = true;
  for (int round = 0; round < 2; ++round) {
    void* volatile block = std::malloc(kSize);  // The compiler must not know what it is.
    auto* bytes = static_cast<volatile char*>(block);
    for (size_t i = 0; i < kSize && bytes != nullptr; ++i) {
      zero &= bytes[i] == 0;
      bytes[i] = 1;
    }
    std::free(block);
  }
  return zero;
}

}  // namespace

bool HeapIsZeroed() {
  static const auto kSwitch = reinterpret_cast<decltype(&CltapeZeroedHeap)>(FindGlobalSymbol("CltapeZeroedHeap"));
  if (kSwitch == nullptr || !kSwitch()->load(std::memory_order_relaxed)) return false;
  static const auto kFill = reinterpret_cast<decltype(&CltapeHeapFill)>(FindGlobalSymbol("CltapeHeapFill"));
  if (kFill != nullptr && *kFill() != 0) return false;
  static const bool kTakesEffect = ReusedBlocksAreZero();
  return kTakesEffect;
}

}  // namespace cltape
