// Fills the part of the stack that a function's callees have used, so that the next ones find no litter there.
//
//   const int result = Work();
//   return CltapeFillStackReturningInt(result, RoomOnStack(4096), 0);
//
// As a tail call, it fills the frame of its caller too.
#pragma once

#include <cstddef>

#pragma GCC visibility push(hidden)

namespace cltape {

// As much of `depth` as surely fits. That is nothing on a stack of the program's own making, such as a coroutine's.
size_t RoomOnStack(size_t depth);

}  // namespace cltape

// Both return `result`.
extern "C" int CltapeFillStackReturningInt(int result, size_t depth, int byte);
extern "C" void* CltapeFillStackReturningPointer(void* result, size_t depth, int byte);

#pragma GCC visibility pop
