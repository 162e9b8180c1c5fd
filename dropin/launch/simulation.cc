#include "dropin/launch/simulation.h"

#include <algorithm>

#include "backends/real/kernel_drivers.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/recorded_devices.h"
#include "simulator/profiles/clinfo.h"

namespace cltape {

DeviceProfile DeviceProfileOf(const Settings& settings) {
  if (std::ranges::count(DeviceProfile::Names(), settings.device) == 0 && IsTraceFile(settings.device)) {
    const std::vector<DeviceDescription> devices = RecordedDevices(settings.device);
    try {
      return DeviceProfile::FromDescription(PickDevice(devices, settings.pick));
    } catch (const Error& error) {
      throw FileError(Format("can't take a device from {}: {}", settings.device, error.what()));
    }
  }
  return DeviceProfile::FromNameOrFile(settings.device, settings.pick);
}

SimulatorOptions SimulatorOptionsOf(const Settings& settings) {
  SimulatorOptions options = settings.simulating;
  for (const std::string& name : settings.ignore) options.ignore.push_back(ParseHazardKind(name));
  options.open_kernel_driver = [open = options.kernels == KernelRunner::kOclgrind ? OpenOclgrind : OpenPocl,
                                driver = settings.driver] { return open(driver); };
  return options;
}

}  // namespace cltape
