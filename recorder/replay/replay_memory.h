// The handles and the host memory that a driver would hand out. They last as long as their objects.
#pragma once

#include "base/os/memory/pages.h"
#include "model/state/model.h"

namespace cltape {

// Makes the object own its handle, which came from NewHandle(), so that both end together.
void OwnHandle(Object& object);

// Throws Error if that much address space can't be reserved.
std::shared_ptr<Pages> Reserve(uint64_t size, uint64_t alignment = 0);

void OwnPages(Object& object, std::shared_ptr<Pages> pages);
void DiscardPages(const Object& object);

// Where a buffer's bytes appear when they are mapped.
char* BufferPointer(Memory& memory);

// The pointer that a map call returns. `call` must already have the recorded pitches of an image.
char* MapPointer(const CallRecord& call, Memory& memory);

// Where kernels see SVM or a buffer. The latter has addresses of its own, as on a GPU.
char* DeviceAddress(Memory& memory);

}  // namespace cltape
