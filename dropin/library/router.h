// Decides where each plain OpenCL call goes: back to the driver that made it, to the latest
// ScopedBackend, or to the stack that the environment describes.
#pragma once

#include <array>
#include <atomic>

#include "cltape/interfaces.h"

namespace cltape::dropin {

// With no layer and no scope, the real library's functions, by number. Its own calls need no telling
// apart then, because all calls go the same way.
[[gnu::visibility("hidden")]] extern constinit std::array<std::atomic<void*>, kFunctionCount + 1> direct_entries;

inline void* DirectEntry(Function function) {
  return direct_entries[static_cast<size_t>(function)].load(std::memory_order_acquire);
}

// The real library that this call comes from, or null if it is the program's. `caller` is its return address.
Backend* CallingDriver(const void* caller);

// The stack, which is built when it is first needed.
Backend* DefaultBackend();

// The latest ScopedBackend, or else the stack.
Backend& CurrentBackend();

// Fills the part of the thread's stack that a call has just used, if the settings ask for it.
void PoisonCallStack();

// In a catch block: says what went wrong, and gives the status for the call.
cl_int ReportException(Function function) noexcept;

}  // namespace cltape::dropin
