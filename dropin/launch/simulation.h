// The simulator that the settings describe. The drop-in builds it; a launcher asks first, so that a mistake shows
// before the program starts.
#pragma once

#include "cltape/basic_simulator.h"
#include "dropin/launch/settings.h"

namespace cltape {

// Both throw Error.
DeviceProfile DeviceProfileOf(const Settings& settings);
SimulatorOptions SimulatorOptionsOf(const Settings& settings);

}  // namespace cltape
