#include "cltape/simulator.h"

#include <utility>

#include "backends/real/kernel_drivers.h"
#include "dropin/launch/settings.h"
#include "dropin/launch/suppression_tally.h"

namespace cltape {

SimulatorOptions Simulator::WithDefaults(SimulatorOptions options) {
  if (!options.open_kernel_driver) {
    options.open_kernel_driver = [open = options.kernels == KernelRunner::kOclgrind ? OpenOclgrind : OpenPocl] {
      return open("");
    };
  }
  const Settings settings = Settings::FromEnvironment(setting::kForSimulators | setting::kForReports);
  if (options.coverage.empty() && options.kernels == KernelRunner::kChecked)
    options.coverage = settings.simulating.coverage;
  if (options.suppress.empty() && !options.on_suppressible) {
    options.suppress = settings.simulating.suppress;
    options.on_suppressible = SuppressionsTo(ReportWriter(settings.report));
  }
  return options;
}

Simulator::Simulator() : Simulator(SimulatorOptions()) {}

Simulator::Simulator(SimulatorOptions options) : Simulator(DeviceProfile::Named("portable"), std::move(options)) {}

Simulator::Simulator(DeviceProfile device, SimulatorOptions options)
    : Simulator(std::vector{std::move(device)}, std::move(options)) {}

}  // namespace cltape
