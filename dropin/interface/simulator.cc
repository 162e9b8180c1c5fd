#include "cltape/simulator.h"

#include <utility>

#include "backends/real/kernel_drivers.h"

namespace cltape {

SimulatorOptions Simulator::WithKernelDriver(SimulatorOptions options) {
  if (!options.open_kernel_driver) {
    options.open_kernel_driver = [open = options.kernels == KernelRunner::kOclgrind ? OpenOclgrind : OpenPocl] {
      return open("");
    };
  }
  return options;
}

Simulator::Simulator() : Simulator(SimulatorOptions()) {}

Simulator::Simulator(SimulatorOptions options) : Simulator(DeviceProfile::Named("portable"), std::move(options)) {}

Simulator::Simulator(DeviceProfile device, SimulatorOptions options)
    : Simulator(std::vector{std::move(device)}, std::move(options)) {}

}  // namespace cltape
