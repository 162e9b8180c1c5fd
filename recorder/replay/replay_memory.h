// The handles and the host memory that a driver would hand out. They last as long as their objects.
#pragma once

#include "base/os/pages.h"
#include "model/state/model.h"

namespace cltape {

// Gives a handle from NewHandle() to the object that now has it.
void OwnHandle(Object& object);

// Throws Error if there is no such address space.
std::shared_ptr<Pages> Reserve(uint64_t size, uint64_t alignment = 0);

void OwnPages(Object& object, std::shared_ptr<Pages> pages);
void DiscardPages(const Object& object);

// Where a buffer's bytes appear when they are mapped.
char* BufferPointer(Memory& memory);

// The pointer for a map, whose record has the pitches.
char* MapPointer(const CallRecord& call, Memory& memory);

}  // namespace cltape
