// Calls that the specification allows, and that the driver of the simulated device is known to refuse.
#pragma once

#include "request.h"

namespace cltape::sim {

// Refuses such a call as one that is past a limit of the device.
void CheckDriverRules(const Request& request);

}  // namespace cltape::sim
