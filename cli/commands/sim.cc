// cltape sim: a program on the simulator, recorded if asked.
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/recorded_run.h"
#include "cli/options/break_option.h"
#include "cli/options/capture_options.h"
#include "cli/options/device_choice.h"
#include "cli/options/launch_options.h"
#include "cltape/error.h"
#include "dropin/launch/simulation.h"

namespace cltape::cli {
namespace {

class SimCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return launch_.AddTo(capture_.AddTo(
        {.name = "sim",
         .summary = "Run a program on a simulated GPU, and report the bugs that a CPU driver hides",
         .details = "'cltape devices' lists the built-in devices. --driver names the library that runs the kernels.\n\n"
                    "Example: cltape sim --device mali-g610 -- ./saxpy",
         .options = {
             {.names = "--device",
              .value = "NAME_OR_FILE",
              .target = &device_,
              .help = "A built-in device, a file with the output of clinfo, or a trace (default portable)"},
             {.names = "--pick",
              .value = "NUMBER_OR_NAME",
              .target = &pick_,
              .help = "One of several devices in the file; the same as --device FILE:PICK"},
             {.names = "-o,--output", .value = "FILE", .target = &path_, .help = "Write a trace, as record does"},
             {.names = "--seed",
              .value = "N",
              .target = &seed_,
              .help = "Run the commands in another legal order (default 0: as late as allowed)"},
             {.names = "--kernels",
              .value = "pocl|oclgrind",
              .target = &kernels_,
              .help = "What runs the OpenCL C (default pocl); Oclgrind is slower, and checks the kernels too"},
             {.names = "--ignore",
              .value = "HAZARD_KIND",
              .target = &ignore_,
              .help = "Don't report this kind of hazard, such as race; can be repeated"},
             BreakOption("hazard", breaks_),
             {.names = "--all-extensions",
              .target = &all_extensions_,
              .help = "Also show the device's extensions that cannot be simulated"},
             {.names = "--expect-calls",
              .target = &expect_calls_,
              .help = "Fail if the program succeeds with no OpenCL call"},
             {.names = "--stall",
              .value = "SECONDS",
              .target = &stall_,
              .help = Format("How long a wait for a user event may stand still before it is a hazard (default {})",
                             std::chrono::duration<double>(SimulatorOptions().stall_time).count())}}}));
  }

  int Run() override {
    Settings settings = ToSettings();
    const SimulatorOptions options = SimulatorOptionsOf(settings);
    const DeviceChoice device(device_, pick_);
    Launcher launcher(launch_.program());
    device.AddTo(settings, launcher.folder());
    // PoCL may be missing, as long as the program has no kernel. What the user asked for must be there.
    if (options.kernels == KernelRunner::kOclgrind || !settings.driver.empty()) options.open_kernel_driver();

    if (!path_.empty()) return StatusOf(RecordInto(path_, launcher, settings).result);
    const RunResult result = launcher.Run(settings);
    if (!result.called) WarnOfNoCall("nothing was checked");
    return StatusOf(result);
  }

 private:
  int StatusOf(const RunResult& result) const {
    return expect_calls_ && !result.called && result.ExitStatus() == kExitOk ? kExitFinding : result.ExitStatus();
  }

  Settings ToSettings() const {
    Settings settings = launch_.ToSettings();
    if (const std::string option = capture_.FirstGiven(); !option.empty() && path_.empty()) {
      throw Error(Format("{} is about the trace; name one with -o", option));
    }
    capture_.ApplyTo(settings);
    settings.backend = Settings::BackendKind::kSim;
    settings.ignore = ignore_;
    settings.breaks = breaks_;
    WithName("--break", [&] { BreaksOf(settings); });
    settings.all_extensions = all_extensions_;
    settings.stall = ParseSecondsOption("--stall", stall_);
    settings.seed = ParseWholeNumber(seed_);
    if (!settings.seed) throw Error(Format("--seed: {} is not a whole number of at most 64 bits", Quote(seed_)));
    if (kernels_ == "oclgrind") {
      settings.kernels = Settings::Kernels::kOclgrind;
    } else if (kernels_ != "pocl") {
      throw Error(Format("--kernels: {} is neither pocl nor oclgrind", Quote(kernels_)));
    }
    return settings;
  }

  LaunchOptions launch_;
  CaptureOptions capture_;
  std::string device_;
  std::string pick_;
  std::string path_;
  std::string seed_ = "0";
  std::string kernels_ = "pocl";
  std::vector<std::string> ignore_;
  bool all_extensions_ = false;
  bool expect_calls_ = false;
  std::vector<std::string> breaks_;
  std::string stall_;
};

}  // namespace

std::unique_ptr<Subcommand> NewSim() { return std::make_unique<SimCommand>(); }

}  // namespace cltape::cli
