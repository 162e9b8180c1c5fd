// The platform and its devices.
#pragma once

#include <vector>

#include "cltape/device_profile.h"
#include "model/device/answer.h"
#include "simulator/objects/object.h"

namespace cltape::sim {

struct State;

struct Platform : Object {
  static constexpr ObjectKind kKind = ObjectKind::kPlatform;

  int version = 0;  // At least that of its newest device.
  bool is_nvidias = false;
  DeviceDescription description;
};

struct Device : Object {
  static constexpr ObjectKind kKind = ObjectKind::kDevice;

  DeviceProfile profile;           // Without the features that can't be simulated.
  std::shared_ptr<Device> parent;  // Of a sub-device.
  uint64_t used_memory = 0;        // Counted on the root device.
  DeviceDescription description;   // The profile's answers.

  bool HasSubGroups() const {
    return description.Number(CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0 || profile.HasExtension("cl_khr_subgroups") ||
           profile.HasExtension("cl_intel_subgroups");
  }
  Device& root() { return parent ? parent->root() : *this; }
};
using DevicePtr = std::shared_ptr<Device>;

// Sets state.platform and state.devices. Throws Error for a profile that no device could have.
void AddPlatform(State& state, std::vector<DeviceProfile> profiles);

// The root devices of a type. Refuses an invalid type, and one that no device has.
std::vector<DevicePtr> DevicesOfType(const State& state, cl_device_type type);

// The answer of a platform or a device of this version. Refuses a query that it doesn't have.
Answer DescribedAnswer(const DeviceDescription& description, EnumGroup group, cl_uint query, int version);

// Whether any device has the extension that the function belongs to.
bool HasExtensionOf(const State& state, const FunctionInfo& function);

}  // namespace cltape::sim
