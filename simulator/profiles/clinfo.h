// Reads the output of clinfo, as people save or paste it. DeviceProfile::FromFile does both steps:
//
//   std::vector<cltape::DeviceDescription> devices = cltape::ReadClinfo("laptop.txt");
//   auto profile = cltape::DeviceProfile::FromDescription(cltape::PickDevice(devices, "radeon"));
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cltape/device_description.h"

namespace cltape {

inline constexpr size_t kMaxClinfoSize = size_t{4} << 20;

// The devices of all platforms, from the plain, --raw or --json form, or AMD's. There is at least one. Throws
// FileError.
std::vector<DeviceDescription> ReadClinfo(const std::string& path);

// `pick` is a number, from 1, or a part of a name. Without it, the only device or the only GPU is taken. Throws
// Error, which lists the devices.
const DeviceDescription& PickDevice(const std::vector<DeviceDescription>& devices, std::string_view pick);

}  // namespace cltape
