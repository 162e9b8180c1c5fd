// Fresh heap memory holds what earlier uses left there, and a driver leaves other bytes than a replay does. So
// libcltape-heap.so stands before the process's allocator, and can fill each new block with zeros.
#pragma once

#include <atomic>

// The library's switch. Only a program that links the library can call this.
extern "C" std::atomic<bool>* CltapeZeroedHeap();

// What blocks of under 128 KiB get in place of 0, while that is on.
extern "C" std::atomic<unsigned char>* CltapeHeapFill();

namespace cltape {

inline constexpr const char* kHeapLibrary = "libcltape-heap.so";

// The switch is on from the start if this variable is 1.
inline constexpr const char* kZeroHeapVariable = "CLTAPE_ZERO_HEAP";

// Whether the library is loaded and switched on, and the process's allocator does hand out zeros. One that comes before
// the library, such as ThreadSanitizer's, does not.
bool HeapIsZeroed();

}  // namespace cltape
