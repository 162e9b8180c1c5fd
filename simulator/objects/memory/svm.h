// What SVM and unified shared memory have in common.
#pragma once

#include "model/effects/unified.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {

// Gives it a name and a storage, and makes it the call's result. It has its context, flags and size.
void ReturnSvm(Request& request, const MemoryPtr& memory, Unified unified);

// Null for a null pointer, which is no error. Refuses any other that no allocation starts at.
MemoryPtr AllocationToFree(const Request& request, const void* pointer);

// It is a hazard if a command has yet to use it.
void FreeAllocation(State& state, const MemoryPtr& memory, CallSite site);

}  // namespace cltape::sim
