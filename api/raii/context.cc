#include "cltape/raii/context.h"

#include <array>

#include "api/raii/calls.h"

namespace cltape {
namespace {

// Without this property, each loader picks a platform in its own way.
std::array<cl_context_properties, 3> PlatformProperty(const Device& device) {
  return {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.Info<CL_DEVICE_PLATFORM>()), 0};
}

internal::Reference NewContext(ICL12& api, cl_device_type type) {
  return internal::Create(
      api, Call(Function::kCreateContextFromType, PlatformProperty(Device::First(api, type)).data(), type));
}

internal::Reference NewContext(const std::vector<Device>& devices) {
  if (devices.empty()) internal::RefuseCall(Function::kCreateContext, "the list of devices is empty");
  const std::vector<cl_device_id> handles = internal::HandlesOf(devices);
  return internal::Create(
      devices.front().api(),
      Call(Function::kCreateContext, PlatformProperty(devices.front()).data(), handles.size(), handles.data()));
}

}  // namespace

Context::Context(ICL12& api, cl_device_type type) : Wrapper(NewContext(api, type)) {}
Context::Context(const Device& device) : Wrapper(NewContext({device})) {}
Context::Context(const std::vector<Device>& devices) : Wrapper(NewContext(devices)) {}

std::vector<Device> Context::Devices() const {
  std::vector<Device> devices;
  for (cl_device_id id : Info<CL_CONTEXT_DEVICES>()) devices.emplace_back(api(), id, Ownership::kBorrow);
  return devices;
}

}  // namespace cltape
