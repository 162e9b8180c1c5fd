// cltape sim: a program on the simulator, recorded if asked.
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/recorded_run.h"
#include "cli/options/device_choice.h"
#include "cli/options/setting_options.h"
#include "cli/output/device_table.h"
#include "cli/output/sarif_file.h"
#include "cli/output/simulation_files.h"
#include "cltape/error.h"
#include "dropin/launch/setting_values.h"
#include "dropin/launch/simulation.h"

namespace cltape::cli {
namespace {

int StatusOf(const RunResult& result, const Settings& settings) {
  const int status = result.ExitStatus();
  return settings.expect_calls && !result.called && status == kExitOk ? kExitFinding : status;
}

// Returns the status. `all` gets the findings and the notices of the runs.
int RunOnEach(Launcher& launcher, const std::vector<std::string>& names, const std::vector<Settings>& devices,
              RunResult& all) {
  std::vector<DeviceRow> rows;
  std::set<std::string> told;
  int own_status = 0;
  int programs_status = 0;
  for (size_t i = 0; i < devices.size() && all.stop_status == 0; ++i) {
    Warn(Format("on {}:", names[i]));
    const RunResult result = launcher.Run(devices[i], Launcher::Output::kUnreported);
    for (const std::string& finding : result.findings) {
      if (told.insert(finding).second) TellFinding(finding);
    }
    const int status = StatusOf(result, devices[i]);
    rows.push_back({names[i], status, result.AllFindings(),
                    result.ShellStatus() != 0 ? "the program " + result.Describe()
                    : result.called           ? ""
                                              : "no OpenCL call, so nothing was checked"});
    all.findings.insert(all.findings.end(), rows.back().findings.begin(), rows.back().findings.end());
    all.notices.insert(all.notices.end(), result.notices.begin(), result.notices.end());
    all.stop_status = result.stop_status != 0 ? result.stop_status : launcher.TakeStopRequest();
    if (result.reported != 0 || status != result.ShellStatus()) own_status = CombineStatus(own_status, status);
    if (programs_status == 0) programs_status = status;
  }
  Warn(DeviceTable(rows));
  return all.stop_status != 0 ? all.stop_status : own_status != 0 ? own_status : programs_status;
}

}  // namespace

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
  const std::vector<std::string> names = DevicesNamed(settings.device);
  if (names.size() > 1 && !settings.record.empty()) throw Error("-o writes the trace of one run; name one device");
  if (names.size() > 1 && !settings.pick.empty()) throw Error("--pick is for one device; in a list, write FILE:PICK");
  std::vector<DeviceChoice> choices;
  choices.reserve(names.size());
  for (const std::string& name : names) choices.emplace_back(name, settings.pick);
  Launcher launcher(options.program());
  std::vector<Settings> devices;
  for (const DeviceChoice& choice : choices) {
    const std::filesystem::path folder = launcher.folder() / Format("device-{}", devices.size());
    std::filesystem::create_directory(folder);
    choice.AddTo(devices.emplace_back(settings), folder);
  }
  // PoCL may be missing, as long as the program has no kernel. What the user asked for must be there.
  if (simulating.kernels == KernelRunner::kChecked) {
    if (!settings.driver.empty()) Warn("warning: --driver has no effect without --kernels pocl or oclgrind");
  } else if (simulating.kernels == KernelRunner::kOclgrind || !settings.driver.empty()) {
    simulating.open_kernel_driver();
  }
  SimulationFiles files(settings);
  SarifFile sarif(settings.sarif);

  RunResult result;
  int status = 0;
  if (devices.size() > 1) {
    status = RunOnEach(launcher, names, devices, result);
  } else {
    result = settings.record.empty() ? launcher.Run(devices[0]) : RecordInto(launcher, devices[0]).result;
    if (settings.record.empty() && !result.called) WarnOfNoCall("nothing was checked");
    status = StatusOf(result, settings);
  }
  files.Finish(result.notices);
  sarif.Write(result.AllFindings(), options.program().front());
  return status;
}

}  // namespace cltape::cli
