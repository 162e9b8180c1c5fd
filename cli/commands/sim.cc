// cltape sim: a program on the simulator, recorded if asked.
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/recorded_run.h"
#include "cli/options/device_choice.h"
#include "cli/options/setting_options.h"
#include "cli/output/simulation_files.h"
#include "cltape/error.h"
#include "dropin/launch/setting_values.h"
#include "dropin/launch/simulation.h"

namespace cltape::cli {

int SimCommand(CommandLine& command) {
  SettingOptions options{setting::kSim};
  command.Parse(options.AddTo(
      {.details = "'cltape devices' lists the built-in devices. --driver is for --kernels pocl and oclgrind.\n\n"
                  "Example: cltape sim --device mali-g610 -- ./saxpy"}));

  Settings settings = options.Read();
  if (const auto option = options.FirstGiven(setting::kNeedsTrace); !option.empty() && settings.record.empty()) {
    throw Error(Format("{} is about the trace; name one with -o", option));
  }
  settings.backend = BackendKind::kSim;
  settings.driver = LocateDriver(settings.driver);
  setting::WithName("--break", [&] { BreaksOf(settings); });
  const SimulatorOptions simulating = SimulatorOptionsOf(settings);
  const DeviceChoice device(settings.device, settings.pick);
  Launcher launcher(options.program());
  device.AddTo(settings, launcher.folder());
  // PoCL may be missing, as long as the program has no kernel. What the user asked for must be there.
  if (simulating.kernels == KernelRunner::kChecked) {
    if (!settings.driver.empty()) Warn("warning: --driver has no effect without --kernels pocl or oclgrind");
  } else if (simulating.kernels == KernelRunner::kOclgrind || !settings.driver.empty()) {
    simulating.open_kernel_driver();
  }
  SimulationFiles files(settings);

  const RunResult result = settings.record.empty() ? launcher.Run(settings) : RecordInto(launcher, settings).result;
  files.Finish(result.notices);
  if (settings.record.empty() && !result.called) WarnOfNoCall("nothing was checked");
  const int status = result.ExitStatus();
  return settings.expect_calls && !result.called && status == kExitOk ? kExitFinding : status;
}

}  // namespace cltape::cli
