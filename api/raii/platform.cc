#include "cltape/raii/platform.h"

#include "cltape/raii/call_error.h"

namespace cltape {
namespace {

// Calls `list` for the count, and then for the handles. `none` is its way to say that there are none.
template <typename Handle, typename List>
std::vector<Handle> ListHandles(Function function, cl_int none, List list) {
  cl_uint count = 0;
  const cl_int status = list(0, nullptr, &count);
  if (status == none) return {};
  ThrowIfFailed(function, status);
  std::vector<Handle> handles(count);
  if (count > 0) ThrowIfFailed(function, list(count, handles.data(), nullptr));
  return handles;
}

}  // namespace

std::vector<Platform> Platform::All(ICL12& api) {
  const auto list = [&](auto... arguments) { return api.GetPlatformIDs(arguments...); };
  std::vector<Platform> platforms;
  for (cl_platform_id id : ListHandles<cl_platform_id>(Function::kGetPlatformIDs, CL_PLATFORM_NOT_FOUND_KHR, list)) {
    platforms.emplace_back(api, id);
  }
  return platforms;
}

std::vector<Device> Platform::Devices(cl_device_type type) const {
  const auto list = [&](auto... arguments) { return api().GetDeviceIDs(handle(), type, arguments...); };
  std::vector<Device> devices;
  for (cl_device_id id : ListHandles<cl_device_id>(Function::kGetDeviceIDs, CL_DEVICE_NOT_FOUND, list)) {
    devices.emplace_back(api(), id, Ownership::kBorrow);
  }
  return devices;
}

}  // namespace cltape
