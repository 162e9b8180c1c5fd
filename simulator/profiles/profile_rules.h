// How a profile's fields depend on each other, and what of them the simulator shows.
#pragma once

#include "cltape/device_profile.h"

namespace cltape::sim {

// Makes the fields agree with each other, as the specification demands. A second run changes nothing.
void Reconcile(DeviceProfile& profile);

// Removes the extensions and features that can't be simulated, so that programs take their fallback paths.
// A kernel driver runs fewer than the engine does.
void HideUnsimulated(DeviceProfile& profile, bool for_engine);

// Throws Error, which names the limit, for a profile that no device could have.
void CheckProfile(const DeviceProfile& profile);

// `text` with another version in it: "OpenCL 1.2 CUDA" from ("OpenCL ", 12, "OpenCL 3.0 CUDA").
std::string WithVersion(std::string_view prefix, int version, std::string_view text);

cl_version NumericVersion(int version);
cl_name_version NameVersion(std::string_view name, cl_version version);

// Whether the platform is the one whose driver has the rules of driver_rules.h.
inline bool HasNvidiasDriver(const DeviceDescription& answers) {
  return answers.Text(CL_PLATFORM_NAME) == "NVIDIA CUDA";
}

}  // namespace cltape::sim
