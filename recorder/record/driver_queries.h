// Asks the driver about what a call leaves unsaid.
#pragma once

#include "cltape/interfaces.h"
#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

// What the model needs to know about a memory object, a queue or a kernel that it did not see being
// made, or not in detail. None for other objects.
std::optional<Description> DescribeObject(Backend& backend, ObjectName name, void* handle);

std::vector<DeviceInfo> DescribeDevices(Backend& backend, cl_context context);

// Whether an 8-byte kernel argument that the model doesn't know is a cl_mem all the same. The driver
// can say so only if it has kept the kernel's argument info.
bool IsForeignMemoryArgument(Backend& backend, const CallRecord& call);

}  // namespace cltape
