// cltape rerun: a trace's calls on a device or on the simulator, compared with the recording.
#include "analysis/rerun/rerun.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <iostream>
#include <optional>

#include "base/os/signals.h"
#include "base/os/temporary_folder.h"
#include "base/os/terminal.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/earlier_file.h"
#include "cli/options/device_choice.h"
#include "cli/options/input_file.h"
#include "cli/options/rerun_flags.h"
#include "cli/options/setting_options.h"
#include "cltape/own_calls.h"
#include "cltape/real_backend.h"
#include "cltape/recorder.h"
#include "dropin/launch/setting_values.h"
#include "dropin/launch/simulation.h"

namespace cltape::cli {
namespace {

constinit std::atomic<uint64_t> reached_call = 0;

// For a driver or a kernel that crashes the process.
void TellReachedCall() {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), reached_call.load()).ptr;
  WriteToStandardError("cltape: the rerun crashed at call ", {digits.data(), end},
                       ", or in an earlier command; --finish-each shows which\n");
}

// With no choice, the one that the trace was made on, or else the first.
cl_device_id ChooseRealDevice(Backend& api, const std::string& choice, const TraceReader& trace) {
  const std::vector<cl_device_id> devices = DevicesOf(api);
  if (devices.empty()) throw Error("this machine has no OpenCL device; install PoCL or a vendor's driver");
  std::vector<cl_device_id> found;
  std::vector<std::string> listed;
  for (size_t i = 0; i < devices.size(); ++i) {
    const std::string name = DeviceNameOf(api, devices[i]);
    if (choice.empty() ? std::ranges::count(trace.devices(), name, &DeviceInfo::name) != 0
                       : setting::ParseWholeNumber(choice) == i + 1) {
      return devices[i];
    }
    if (!setting::ParseWholeNumber(choice) && name.find(choice) != std::string::npos) found.push_back(devices[i]);
    listed.push_back(Format("{} {}", i + 1, Quote(name)));
  }
  if (choice.empty() || found.size() == 1) return choice.empty() ? devices[0] : found[0];
  throw Error(Format("--device {} matches {} of this machine's devices: {}. A simulated device needs --sim",
                     Quote(choice), found.empty() ? "none" : "several", Join(listed, ", ")));
}

class RerunCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return flags_.AddTo(setting_options_.AddTo(
        {.name = "rerun",
         .summary = "Run a trace's calls on a device, without the program, and compare what comes back",
         .details =
             "A trace is code: rerun builds and runs its kernels, with your rights. Rerun only what you trust.\n\n"
             "Exit status: 0 if all agrees, 3 for a difference, a hazard or a call that fails.\n\n"
             "Example: cltape rerun theirs.cltape --isolate --ulp 4",
         .options = {{.names = "FILE", .target = &path_, .help = "The trace", .required = true},
                     {"--device", "DEVICE", &device_,
                      "A number from 'cltape devices' or a part of a name; with --sim, what 'cltape sim' takes"},
                     {"--sim", "", &sim_, "Run on the simulator, and report hazards; --seed and --ignore need it"},
                     {"-o,--output", "FILE", &output_, "Record the rerun, with snapshots if the trace has any"}}}));
  }

  int Run() override {
    RerunOptions options = flags_.ToOptions();
    const Settings settings = setting_options_.Read();
    if (const auto option = setting_options_.FirstGiven(setting::kNeedsSim); !option.empty() && !sim_) {
      throw Error(Format("{} needs --sim", option));
    }
    if (IsSameFile(path_, output_)) throw Error("-o names the trace that is being rerun");
    if (flags_.Reads(output_)) throw Error("-o names a file of --source");
    const TraceReader trace(path_);
    options.plan.simulated = sim_;
    CallAtCrash(TellReachedCall, HandledCrashes::kGoFirst);
    options.on_call = [&](size_t, const CallRecord& call) {
      reached_call = call.number;
      // The simulator tells of a hazard once, and that must not be the time that nobody heard it.
      if (unheard_.exchange(false)) simulator_->ClearHazards();
    };

    Backend& backend = sim_ ? OpenSimulator(settings) : static_cast<Backend&>(real_.emplace(settings.driver));
    cl_device_id device = sim_ ? DevicesOf(backend).at(0) : ChooseRealDevice(backend, device_, trace);
    const RerunReport report =
        output_.empty() ? Rerun(trace, {backend, backend, device}, options) : Record(trace, backend, device, options);
    if (sim_ && report.failures.empty()) VerifySimulator();
    std::cout << ToString(report);
    if (hazards_ != 0) std::cout << Format("  the simulator reported {}\n", Plural(hazards_, "hazard"));
    const Integrity& integrity = trace.integrity();
    if (integrity.state != Integrity::State::kComplete) {
      throw IncompleteTraceError(Format("{} is {}; what it holds was rerun", path_, integrity.reason));
    }
    if (report.calls == 0) throw IncompleteTraceError(Format("{} has no call to rerun", path_));
    return report.agrees() && hazards_ == 0 ? kExitOk : kExitFinding;
  }

 private:
  Backend& OpenSimulator(Settings settings) {
    const TemporaryFolder folder;
    DeviceChoice(device_.empty() ? settings.device : device_, "").AddTo(settings, folder.path());
    SimulatorOptions options = SimulatorOptionsOf(settings);
    options.on_hazard = [this](const Hazard& hazard) {
      // A snapshot is all of a buffer, whatever the program has written of it.
      if (OwnCalls::active() && hazard.kind == HazardKind::kUndefinedRead) {
        unheard_ = true;
        return;
      }
      ++hazards_;
      Warn(hazard.message);
    };
    return simulator_.emplace(std::vector{DeviceProfileOf(settings)}, std::move(options));
  }

  void VerifySimulator() {
    try {
      simulator_->Verify();
    } catch (const HazardError&) {
      return;  // Each was printed as it was found.
    }
  }

  static bool HasSnapshots(const TraceReader& trace) {
    for (size_t process = 0; process < trace.processes().size(); ++process) {
      if (plan::HasSnapshots(trace, process)) return true;
    }
    return false;
  }

  RerunReport Record(const TraceReader& trace, Backend& backend, cl_device_id device, const RerunOptions& options) {
    RecordOptions recording;
    recording.snapshots = options.plan.snapshots && HasSnapshots(trace);
    const EarlierFile earlier(output_);
    Recorder recorder(backend, output_, recording);
    try {
      RerunReport report = Rerun(trace, {recorder, backend, device}, options);
      recorder.Close();
      return report;
    } catch (const Error&) {
      try {
        recorder.Close();
      } catch (const FileError& error) {
        Warn(error.what());
      }
      if (earlier.exists()) earlier.Restore();
      throw;
    }
  }

  RerunFlags flags_;
  SettingOptions setting_options_{setting::kRerun};
  std::string path_;
  std::string device_;
  std::string output_;
  bool sim_ = false;
  std::atomic<uint64_t> hazards_ = 0;
  std::atomic<bool> unheard_ = false;
  std::optional<RealBackend> real_;
  std::optional<BasicSimulator> simulator_;
};

}  // namespace

std::unique_ptr<Subcommand> NewRerun() { return std::make_unique<RerunCommand>(); }

}  // namespace cltape::cli
