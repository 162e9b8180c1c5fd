// Queries that the recorder makes for itself, to learn what the program's calls don't show.
#pragma once

#include "cltape/interfaces.h"
#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

// Adds to `call` the type, size, format, properties or name of a memory object, queue or kernel whose creation was not
// recorded or doesn't show them. Other objects have no description.
void AddDescription(Backend& backend, ObjectName name, void* handle, CallRecord& call);

// The objects that a successful call made, and that need a description.
std::vector<Value> ResultsToDescribe(const CallRecord& call);

std::vector<cl_device_id> DevicesIn(Backend& backend, cl_context context);
std::vector<DeviceInfo> DescribeDevices(Backend& backend, cl_context context);

// Whether a kernel argument that MayBeHandle() is a cl_mem that was created out of the recorder's sight, and not a
// number. The driver can tell only if it has kept the kernel's argument info.
bool IsForeignMemoryArgument(Backend& backend, const CallRecord& call);

// Whether the bytes are an aligned, readable address. Every handle is, and few numbers are.
bool MayBeHandle(std::string_view bytes);

}  // namespace cltape
