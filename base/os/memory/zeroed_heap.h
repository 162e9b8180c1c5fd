// Fresh heap memory holds what earlier uses left there, and a driver leaves other bytes than a replay does. So
// libcltape-heap.so stands before the process's allocator, and can fill each new block with zeros.
#pragma once

#include <atomic>

#include "base/os/shared_library.h"

// The library's switch. Only a program that links the library can call this.
extern "C" std::atomic<bool>* CltapeZeroedHeap();

namespace cltape {

inline constexpr const char* kHeapLibrary = "libcltape-heap.so";

// The switch is on from the start if this variable is 1.
inline constexpr const char* kZeroHeapVariable = "CLTAPE_ZERO_HEAP";

// Whether the library is loaded, and switched on.
inline bool HeapIsZeroed() {
  static const auto kSwitch = reinterpret_cast<decltype(&CltapeZeroedHeap)>(FindGlobalSymbol("CltapeZeroedHeap"));
  return kSwitch != nullptr && kSwitch()->load(std::memory_order_relaxed);
}

}  // namespace cltape
