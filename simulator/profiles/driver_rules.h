// Calls that the specification allows, and that the driver of the simulated device is known to refuse or get wrong.
#pragma once

#include "simulator/calls/request.h"
#include "simulator/commands/transfer_side.h"

namespace cltape::sim {

// Refuses such a call as one that is past a limit of the device.
void CheckDriverRules(const Request& request);

// The same for the list of CL_KERNEL_EXEC_INFO_SVM_PTRS, once that is known to be readable.
void CheckDriverRulesForSvmPointers(const Request& request, std::span<void* const> pointers);

// Whether the real driver takes the source of this transfer without waiting for the commands before it.
bool TakesSourceEarly(const Request& request, const TransferSide& from, const TransferSide& to);

}  // namespace cltape::sim
