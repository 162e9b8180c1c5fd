// A platform, and its devices.
//
//   for (const cltape::Platform& platform : cltape::Platform::All(api)) {
//     std::cout << platform.Info<CL_PLATFORM_NAME>() << ": " << platform.Devices().size() << "\n";
//   }
#pragma once

#include <vector>

#include "cltape/raii/device.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

class Platform : public Wrapper<ObjectKind::kPlatform, EnumGroup::kPlatformInfo> {
 public:
  Platform() = default;
  Platform(ICL12& api, cl_platform_id handle) : Wrapper(api, handle, Ownership::kBorrow) {}

  // These two return an empty list, and don't throw, if there is no platform or no such device.
  static std::vector<Platform> All(ICL12& api);
  std::vector<Device> Devices(cl_device_type type = CL_DEVICE_TYPE_ALL) const;
};

}  // namespace cltape
