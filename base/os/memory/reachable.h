// Finds out whether the program still has a pointer, in the manner of a conservative garbage collector.
#pragma once

#include <cstdint>
#include <set>

namespace cltape {

// Those of the pointers that a static variable holds, itself or through any chain of blocks on the heap. Pointers into
// the middle of a block are not followed, nor are those on a stack or in a thread's own variables.
std::set<const void*> HeldByStatics(const std::set<const void*>& pointers);

// For a static of cltape's own that lasts as long as the process, and that HeldByStatics() must not look into.
template <typename T>
T& NewUnscanned() {
  struct Block {
    uint64_t before = 0;
    T value = {};
  };
  static_assert(alignof(T) <= sizeof(uint64_t));
  return (new Block)->value;
}

}  // namespace cltape
