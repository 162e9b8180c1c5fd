// Taking back the room in a trace that only its writers needed.
#pragma once

#include "trace/file/destination.h"

namespace cltape::trace {

// Rewrites the trace with its journals sealed and each chunk once, if that is worth the time. It is left
// as it is if a writer is alive, if it is not whole, or if the copy can't be written.
void Compact(const Claim& claim);

}  // namespace cltape::trace
