// The compiled functions that have led to this point.
#pragma once

#include <cstdint>
#include <vector>

#include "base/os/stack/frame.h"

namespace cltape {

// Return addresses, innermost first.
using NativeStack = std::vector<uintptr_t>;

// Equal stacks share one object, which lasts as long as the process. Null once there are too many. A stack that was
// seen before costs a look at each of its return addresses, and a `hint` that tells callers apart spares most of those.
const NativeStack* CaptureNativeStack(uint32_t hint);

// The name in the file's table of symbols, demangled; empty if the file is stripped.
std::string SymbolAt(uintptr_t return_address);

// From the debugging information, with a frame for each function that was inlined there. None if there is no such
// information.
std::vector<Frame> SourceFramesAt(uintptr_t return_address);

}  // namespace cltape
