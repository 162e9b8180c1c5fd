// Decides where each plain OpenCL call goes: back to the driver that made it, to the latest
// ScopedBackend, or to the stack that the environment describes.
#pragma once

#include <array>
#include <atomic>

#include "cltape/interfaces.h"

namespace cltape::dropin {

// The real library's functions, by number, while there is no layer and no ScopedBackend; otherwise null. A call then
// jumps straight to the driver, since it would end up there whoever made it.
[[gnu::visibility("hidden")]] extern constinit std::array<std::atomic<void*>, kFunctionCount + 1> direct_entries;

inline void* DirectEntry(Function function) {
  return direct_entries[static_cast<size_t>(function)].load(std::memory_order_acquire);
}

// Some drivers call OpenCL's names themselves, and such a call must go back to them. This gives the driver that a call
// comes from, or null if the program made it. `caller` is the call's return address.
Backend* CallingDriver(const void* caller);

// The backend and layers of stack.h, which are built when they are first needed. The second is for a call.
class Stack;
Stack& BuiltStack();
Backend* DefaultBackend();

// The latest ScopedBackend, or else the stack.
Backend& CurrentBackend();

// What a call leaves on the stack differs between a driver and a replay, and the program may send it on as the bytes
// that it never set. So it gives way to zeros when the heap's does, or to poison if the settings ask for that.
struct StackFill {
  size_t depth = 0;
  int byte = 0;
};
StackFill FillAfterCall(Function function);

// In a catch block: says what went wrong, and gives the status for the call.
cl_int ReportException(Function function) noexcept;

}  // namespace cltape::dropin
