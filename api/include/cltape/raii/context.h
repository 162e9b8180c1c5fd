// A context, from a type of device or from devices.
//
//   const cltape::Context context(api, CL_DEVICE_TYPE_GPU);
#pragma once

#include <vector>

#include "cltape/raii/device.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

class Context : public Wrapper<ObjectKind::kContext, EnumGroup::kContextInfo> {
 public:
  using Wrapper::Wrapper;

  // Has all devices of that type on the first platform that has any.
  explicit Context(ICL12& api, cl_device_type type = CL_DEVICE_TYPE_DEFAULT);

  explicit Context(const Device& device);
  explicit Context(const std::vector<Device>& devices);

  std::vector<Device> Devices() const;
};

}  // namespace cltape
