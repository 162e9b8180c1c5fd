// Finds out whether the program still has a pointer, in the manner of a conservative garbage collector.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace cltape {

// For each of `count` pointers that is not null, whether a static variable holds it, itself or through a chain of
// blocks on the heap. Pointers into the middle of a block are not followed, nor are those on a stack or in a thread's
// own variables. If an object starts with a table in another library, as a driver's do, that library's variables and
// objects don't count.
//
// Leftover bytes can lead to any block. So it looks at a copy of the process, in which `forget` first frees the
// caller's own copies of the pointers. Throws Error if it can't make one.
std::vector<bool> HeldByStatics(size_t count, const std::function<const void*(size_t)>& pointer,
                                const std::function<void()>& forget);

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
