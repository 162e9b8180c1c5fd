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
  return DeviceProfile::FromNameOrFile(settings.device.empty() ? "portable" : settings.device, settings.pick);
}

SimulatorOptions SimulatorOptionsOf(const Settings& settings) {
  const bool oclgrind = settings.kernels == Settings::Kernels::kOclgrind;
  SimulatorOptions options;
  options.seed = settings.seed.value_or(options.seed);
  for (const std::string& name : settings.ignore) options.ignore.push_back(ParseHazardKind(name));
  options.all_extensions = settings.all_extensions;
  options.stall_time = settings.stall.value_or(options.stall_time);
  options.kernels = oclgrind ? KernelRunner::kOclgrind : KernelRunner::kPocl;
  options.open_kernel_driver = [oclgrind, driver = settings.driver] {
    return oclgrind ? OpenOclgrind(driver) : OpenPocl(driver);
  };
  return options;
}

}  // namespace cltape
