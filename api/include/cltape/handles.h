// Handles for backends that have no driver.
#pragma once

#include "cltape/object_name.h"
#include "cltape/opencl.h"

namespace cltape {

// An address that no handle in this process has had before. Like a driver's handle it starts with an
// ICD dispatch pointer, so that passing it to the real loader gives a message and not a crash.
void* NewHandle();

// Frees the memory behind a handle from NewHandle(). Its address is never handed out again.
void RetireHandle(void* handle);

// The error for a bad handle of this kind.
cl_int InvalidHandleError(ObjectKind kind);

}  // namespace cltape
