// A device.
//
//   const cltape::Device gpu = cltape::Device::First(api, CL_DEVICE_TYPE_GPU);
//   const std::string name = gpu.Info<CL_DEVICE_NAME>();
#pragma once

#include "cltape/raii/wrapper.h"

namespace cltape {

// Only a sub-device has references to count; the devices that cltape lists are borrowed.
class Device : public Wrapper<ObjectKind::kDevice, EnumGroup::kDeviceInfo> {
 public:
  using Wrapper::Wrapper;

  // Looks through all platforms. Throws CallError with CL_DEVICE_NOT_FOUND if none has such a device.
  static Device First(ICL12& api, cl_device_type type = CL_DEVICE_TYPE_DEFAULT);
};

}  // namespace cltape
