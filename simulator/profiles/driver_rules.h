// Calls that the specification allows, and that the driver of the simulated device is known to refuse or get wrong.
#pragma once

#include "simulator/calls/request.h"
#include "simulator/commands/transfer_side.h"

namespace cltape::sim {

// Refuses such a call as one that is past a limit of the device.
void CheckDriverRules(const Request& request);

// Whether the real driver takes the source of this transfer without waiting for the commands before it.
bool TakesSourceEarly(const Request& request, const TransferSide& from, const TransferSide& to);

}  // namespace cltape::sim
