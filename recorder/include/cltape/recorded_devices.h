// The devices that a trace was made on, for the simulator.
//
//   auto profile = cltape::DeviceProfile::FromDescription(cltape::PickDevice(cltape::RecordedDevices("t.cltape"), ""));
#pragma once

#include <string>
#include <vector>

#include "cltape/device_description.h"

namespace cltape {

// The devices on which the program made a context, each once. There is at least one. Throws FileError.
std::vector<DeviceDescription> RecordedDevices(const std::string& path);

// Whether it is a regular file that begins as a trace does.
bool IsTraceFile(const std::string& path);

}  // namespace cltape
