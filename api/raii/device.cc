#include "cltape/raii/device.h"

#include "base/text/text.h"
#include "cltape/raii/call_error.h"
#include "cltape/raii/platform.h"

namespace cltape {

Device Device::First(ICL12& api, cl_device_type type) {
  const std::vector<Platform> platforms = Platform::All(api);
  for (const Platform& platform : platforms) {
    const std::vector<Device> devices = platform.Devices(type);
    if (!devices.empty()) return devices.front();
  }
  throw CallError(
      Function::kGetDeviceIDs, CL_DEVICE_NOT_FOUND,
      Format(" for {} on {}", EnumName(EnumGroup::kDeviceType, type), Plural(platforms.size(), "platform")));
}

}  // namespace cltape
