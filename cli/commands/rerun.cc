// cltape rerun: a trace's calls on a device or on the simulator, compared with the recording.
#include "analysis/rerun/rerun.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <deque>
#include <iostream>
#include <optional>

#include "analysis/rerun/edits/edit_effect.h"
#include "base/os/muted_output.h"
#include "base/os/signals.h"
#include "base/os/temporary_folder.h"
#include "base/os/terminal.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/device_choice.h"
#include "cli/options/input_file.h"
#include "cli/options/rerun_flags.h"
#include "cli/options/setting_options.h"
#include "cli/output/simulation_files.h"
#include "cltape/own_calls.h"
#include "cltape/real_backend.h"
#include "cltape/recorder.h"
#include "dropin/launch/setting_values.h"
#include "dropin/launch/simulation.h"
#include "simulator/profiles/profile_rules.h"
#include "trace/write/pending_trace.h"

namespace cltape::cli {
namespace {

constinit std::atomic<uint64_t> reached_call = 0;
constinit std::atomic<bool> in_baseline = false;

// For a driver or a kernel that crashes the process.
void TellReachedCall() {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), reached_call.load()).ptr;
  if (in_baseline) {
    return WriteToStandardError("cltape: without the edit, the rerun crashed at call ", {digits.data(), end},
                                "; --no-baseline leaves that run out\n");
  }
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
    const std::string name = DescribeDevice(api, devices[i]).Text(CL_DEVICE_NAME);
    if (choice.empty() ? std::ranges::count(trace.devices(), name, &DeviceInfo::name) != 0
                       : WholeNumber(choice) == i + 1) {
      return devices[i];
    }
    if (!WholeNumber(choice) && name.find(choice) != std::string::npos) found.push_back(devices[i]);
    listed.push_back(Format("{} {}", i + 1, Quote(name)));
  }
  if (choice.empty() || found.size() == 1) return choice.empty() ? devices[0] : found[0];
  throw Error(Format("--device {} matches {} of this machine's devices: {}. A simulated device needs --sim",
                     Quote(choice), found.empty() ? "none" : "several", Join(listed, ", ")));
}

DeviceProfile ChooseSimulatedDevice(const std::string& choice, Settings settings) {
  const TemporaryFolder folder;
  DeviceChoice(choice.empty() ? settings.device : choice, "").AddTo(settings, folder.path());
  return DeviceProfileOf(settings);
}

RerunReport RerunRecorded(const TraceReader& trace, Backend& backend, cl_device_id device, const RerunOptions& options,
                          const std::string& output) {
  RecordOptions recording;
  for (size_t process = 0; process < trace.processes().size() && !recording.snapshots; ++process) {
    recording.snapshots = options.plan.snapshots && plan::HasSnapshots(trace, process);
  }
  PendingTrace pending(output, Readers::Of(trace.path()));
  Recorder recorder(backend, pending.path(), recording);
  RerunReport report = Rerun(trace, {recorder, backend, device}, options);
  recorder.Close();
  pending.Settle(report.failures.empty() ? PendingTrace::Outcome::kSucceeded : PendingTrace::Outcome::kFailed);
  return report;
}

// The trace's own device, if this machine's loader has it.
std::optional<RerunTarget> FindRecordedDevice(const TraceReader& trace, std::optional<RealBackend>& real) {
  try {
    if (!real) real.emplace();
    if (!real->HasPlatform()) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // A machine with no loader just has no devices.
  }
  for (cl_device_id device : DevicesOf(*real)) {
    if (IsRecordedDevice(trace, *real, device)) return RerunTarget{*real, *real, device};
  }
  return std::nullopt;
}

void FindLastHazards(BasicSimulator& simulator) {
  try {
    simulator.Verify();
  } catch (const HazardError&) {  // NOLINT(bugprone-empty-catch): each was printed as it was found.
  }
}

}  // namespace

int RerunCommand(CommandLine& command) {
  RerunFlags flags;
  SettingOptions setting_options{setting::kRerun};
  std::string path;
  std::string choice;
  std::string output;
  bool sim = false;
  bool allow_unchecked = false;
  bool no_printed = false;
  command.Parse(flags.AddTo(setting_options.AddTo(
      {.details = "A trace is code: rerun builds and runs its kernels, with your rights. Rerun only what you trust.\n\n"
                  "Exit status: 0 if all agrees, 3 for a difference, a hazard or a call that fails, and 2 if there "
                  "is nothing to compare or a result can't be checked.\n\n"
                  "Example: cltape rerun theirs.cltape --isolate --ulp 4",
       .options = {
           {"FILE", "", &path, "The trace", kRequired},
           {"--device", "DEVICE", &choice,
            "A number from 'cltape devices' or a part of a name; with --sim, what 'cltape sim' takes"},
           {"--sim", "", &sim, "Run on the simulator, and report hazards; the options for kernels and hazards need it"},
           {"--allow-unchecked", "", &allow_unchecked, "Pass although results can't be checked, or there are none"},
           {"--no-printed", "", &no_printed, "Don't compare what kernels print"},
           {"-o,--output", "FILE", &output, "Record the rerun, with snapshots if the trace has any"}}})));

  RerunOptions options = flags.ToOptions();
  options.compare_printed = !no_printed;
  Settings settings = setting_options.Read();
  if (const auto option = setting_options.FirstGiven(setting::kNeedsSim); !option.empty() && !sim) {
    throw Error(Format("{} needs --sim", option));
  }
  if (IsSameFile(path, output)) throw Error("-o names the trace that is being rerun");
  if (flags.Reads(output)) throw Error("-o names a file of --source");
  const TraceReader trace(path);
  options.plan.simulated = sim;
  SimulationFiles files(settings);
  std::atomic<uint64_t> hazards = 0;
  std::atomic<bool> listening = true;
  std::optional<RealBackend> real;
  std::optional<RealBackend> system;  // Beside the one of --driver.
  std::deque<BasicSimulator> simulators;
  CallAtCrash(TellReachedCall, HandledCrashes::kGoFirst);
  options.on_call = [&](size_t, const CallRecord& call) { reached_call = call.number; };

  std::optional<DeviceProfile> profile;
  if (sim) profile = ChooseSimulatedDevice(choice, settings);
  options.plan.shares_staging = sim && ::cltape::sim::HasNvidiasDriver(profile->other);
  const auto new_simulator = [&] {
    SimulatorOptions simulating = SimulatorOptionsOf(settings);
    if (!simulators.empty()) simulating.coverage.clear();  // They only run the same again.
    simulating.on_suppressible = [&](const std::string& entry, const std::string& used) {
      if (listening) files.suppressions.Note(entry, used);
    };
    simulating.on_hazard = [&](const Hazard& hazard) {
      if (!listening) return;
      ++hazards;
      Warn(hazard.message);
    };
    BasicSimulator& simulator = simulators.emplace_back(std::vector{*profile}, std::move(simulating));
    return RerunTarget{simulator, simulator, DevicesOf(simulator).at(0)};
  };
  if (!sim) real.emplace(settings.driver);
  const RerunTarget target = sim ? new_simulator() : RerunTarget{*real, *real, ChooseRealDevice(*real, choice, trace)};
  const auto conclude = [&](RerunReport report) {
    RerunOutcome outcome{std::move(report), sim};
    if (sim && outcome.report.failures.empty()) FindLastHazards(simulators.back());
    if (sim) outcome.hazards = simulators.back().hazards();
    return outcome;
  };
  // The waits around each launch can hide a hazard, so the calls are made once more in the program's own order.
  const auto search_without_waits = [&](RerunOptions plain, RerunOutcome& outcome) {
    const RerunReport& first = outcome.report;
    if (!sim || !outcome.hazards.empty() || !first.agrees() || (first.kernels.empty() && !plain.plan.watch_floats))
      return;
    plain.plan.snapshots = plain.plan.isolate = plain.plan.watch_floats = plain.compare_printed = false;
    plain.plan.types.clear();
    plain.on_result = nullptr;
    outcome.hazards_without_waits = conclude(Rerun(trace, new_simulator(), plain)).hazards;
  };

  ResultComparison results;
  const RerunOptions watched = flags.WantsBaseline() ? results.WatchEdited(options) : options;
  RerunOutcome outcome = conclude(output.empty() ? Rerun(trace, target, watched)
                                                 : RerunRecorded(trace, target.api, target.device, watched, output));
  search_without_waits(options, outcome);
  RerunReport& report = outcome.report;
  listening = false;
  files.Finish({});
  if (report.may_have_unwritten()) {
    const bool other_driver = sim || !settings.driver.empty();
    const bool elsewhere = other_driver || !IsRecordedDevice(trace, *real, target.device);
    JudgeUnwritten(trace, sim ? new_simulator() : target,
                   elsewhere && hazards == 0 ? FindRecordedDevice(trace, other_driver ? system : real) : std::nullopt,
                   options, report);
  }
  std::cout << (report.line_open ? "\n" : "") << ToString(report);
  if (hazards != 0) std::cout << Format("  the simulator reported {}\n", Plural(hazards, "hazard"));
  // It comes last, since what the edit cures may be a crash or a hang.
  if (flags.WantsBaseline() && report.failures.empty() && report.calls != 0) {
    const RerunOptions unedited = results.WatchBaseline(options);
    std::optional<MutedOutput> muted(std::in_place);
    in_baseline = true;
    RerunOutcome baseline = conclude(Rerun(trace, sim ? new_simulator() : target, unedited));
    if (outcome.hazards_without_waits) search_without_waits(unedited, baseline);
    muted.reset();
    std::cout << DescribeEdit(baseline, outcome, results.changes());
  }
  const Integrity& integrity = trace.integrity();
  if (integrity.state != Integrity::State::kComplete) {
    throw IncompleteTraceError(Format("{} is {}; what it holds was rerun", path, integrity.reason));
  }
  if (report.calls == 0) throw IncompleteTraceError(Format("{} has no call to rerun", path));
  if (!report.agrees() || hazards != 0) return kExitFinding;
  const std::string doubt = report.Doubt();
  if (!doubt.empty() && !allow_unchecked) throw Error(doubt + ". To pass all the same: --allow-unchecked");
  return kExitOk;
}

}  // namespace cltape::cli
