// A device that shares the host's memory gives a kernel the host_ptr of CL_MEM_USE_HOST_PTR itself, so that must be
// aligned for the kernel's type. The simulator's own copy always is, and no check inside the kernel would see it.
#pragma once

#include "simulator/objects/kernel.h"

namespace cltape::sim {

// `memory` is the argument with this index, in the launch that the request enqueues.
void CheckHostPtrAlignment(const Request& request, const Kernel& kernel, const KernelCode& code, size_t index,
                           const Memory& memory);

}  // namespace cltape::sim
