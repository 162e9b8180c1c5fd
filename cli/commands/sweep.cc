// cltape sweep: a program once for each of its calls that can fail, with that call failing.

#include <algorithm>
#include <filesystem>

#include "backends/layers/sweep_plan.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/device_choice.h"
#include "cli/options/setting_options.h"
#include "cli/output/progress_line.h"
#include "cltape/error.h"
#include "cltape/hazard.h"
#include "dropin/launch/setting_values.h"

namespace cltape::cli {
namespace {

using internal::SweepRun;

// The first run fills the driver's caches, so it may take this many times --timeout.
constexpr int kColdStart = 10;

SweepRun ToSweepRun(const RunResult& result) {
  SweepRun run = {.end = result.timed_out     ? SweepRun::End::kHung
                         : result.Crashed()   ? SweepRun::End::kCrashed
                         : result.status != 0 ? SweepRun::End::kReportedError
                                              : SweepRun::End::kSucceeded,
                  .how = result.timed_out ? "did not end in time (--timeout)" : result.Describe()};
  for (const Notice& notice : result.notices) {
    if (notice.kind == Notice::Kind::kFallibleCall) run.calls.push_back(notice.text);
    if (notice.kind == Notice::Kind::kFailedCall) run.struck = notice.text;
  }
  for (const std::string& finding : result.findings) {
    (finding.starts_with("leak:") ? run.leaks : run.failed_checks).push_back(finding);
  }
  return run;
}

struct Stopped {
  int status;
};

template <typename Value, typename Parse>
void ReadEach(std::string_view option, const std::vector<std::string>& words, std::vector<Value>& to, Parse parse) {
  setting::WithName(option, [&] { std::ranges::transform(words, std::back_inserter(to), parse); });
}

Settings ReadSweepSettings(const SettingOptions& setting_options, bool sim) {
  Settings asked = setting_options.Read();
  if (sim || setting_options.Given("--device")) {
    if (asked.backend == BackendKind::kStub) {
      throw Error("--stub and the simulator can't both answer the program; leave out one");
    }
    asked.backend = BackendKind::kSim;
    std::ranges::for_each(asked.ignore, ParseHazardKind);
  } else if (const auto option = setting_options.FirstGiven(setting::kNeedsSim); !option.empty()) {
    throw Error(Format("{} needs --sim", option));
  }
  return asked;
}

int Refuse(const RunResult& first, const SweepRun& clean) {
  if (first.reported == kExitFailure) return kExitFailure;
  for (const std::string& hazard : clean.failed_checks) Warn(hazard);
  Warn("a sweep needs a program that succeeds when no call fails, but it " + clean.how);
  if (!clean.failed_checks.empty() || first.timed_out) return kExitFinding;
  return first.ShellStatus();
}

SweepRun RunWith(Launcher& launcher, Settings settings, const Fault& fault, std::chrono::milliseconds timeout) {
  if (const int status = launcher.TakeStopRequest()) throw Stopped{status};
  settings.fail = {fault};
  const RunResult result = launcher.Run(settings, Launcher::Output::kSilent, timeout);
  std::filesystem::remove_all(result.report_folder);
  if (result.stop_status != 0) throw Stopped{result.stop_status};
  if (result.reported == kExitFailure) throw Stopped{kExitFailure};
  return ToSweepRun(result);
}

void PrintFinding(const SweepFinding& finding, Settings again, const std::vector<std::string>& program) {
  again.leaks |= finding.problem == SweepProblem::kLeaked;
  if (finding.fault) again.fail = {*finding.fault};
  const setting::Tags launcher = again.backend == BackendKind::kSim ? setting::kSim : setting::kRun;
  Warn(Format("{}\n  To see it again: {}", finding.message, again.Command(launcher, program)));
  for (const std::string& detail : finding.details) Warn(detail);
}

}  // namespace

int SweepCommand(CommandLine& command) {
  SettingOptions setting_options{setting::kSweep};
  SweepOptions options;
  bool sim = false;
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> allow;
  int first_calls = 0;
  std::string timeout;
  command.Parse(setting_options.AddTo(
      {.details = "A run passes if the program ends with a status other than 0, and releases what it has made.\n\n"
                  "Example: cltape sweep --stub -- ./saxpy",
       .options = {{"--sim", "", &sim, "Use the simulator, as --device does, and report its hazards too"},
                   {"--only", "FUNCTION", &only,
                    "Fail only this function's calls; can be repeated (default: all but retains and releases)"},
                   {"--skip", "FUNCTION", &skip, "Don't fail it; can be repeated"},
                   {"--first", "N", &first_calls, "Fail only each function's first N calls"},
                   {"--all-errors", "", &options.all_errors,
                    "Try each error that the specification lists for valid arguments, and not only one"},
                   {"--allow", "PROBLEM", &allow,
                    "Don't report crashed, hung, leaked, swallowed or failed-check runs; can be repeated"},
                   {"--timeout", "SECONDS", &timeout,
                    "When a run has hung (default: ten times the first run, and at least 10)"}}}));

  ReadEach("--only", only, options.only, ParseFunction);
  ReadEach("--skip", skip, options.skip, ParseFunction);
  ReadEach("--allow", allow, options.allow, internal::ParseSweepProblem);
  options.first = static_cast<uint64_t>(first_calls);
  if (!timeout.empty()) setting::WithName("--timeout", [&] { setting::ReadValue(timeout, options.timeout.emplace()); });
  const Settings asked = ReadSweepSettings(setting_options, sim);
  Settings settings = asked;
  settings.leaks = settings.sweep = true;
  Launcher launcher(setting_options.program());
  if (settings.backend == BackendKind::kSim) DeviceChoice(asked.device, "").AddTo(settings, launcher.folder());

  const auto start = std::chrono::steady_clock::now();
  const RunResult first = launcher.Run(settings, Launcher::Output::kUnreported,
                                       options.timeout ? std::optional(*options.timeout * kColdStart) : std::nullopt);
  if (first.stop_status != 0) return first.stop_status;
  SweepRun clean = ToSweepRun(first);
  clean.time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  if (clean.end != SweepRun::End::kSucceeded || first.reported == kExitFailure) return Refuse(first, clean);
  if (!first.called) WarnOfNoCall("no call can be failed");
  if (!clean.leaks.empty() && !asked.leaks) {
    Warn(Format("sweep: {} of the run with no fault left aside; --leaks lists them",
                Plural(clean.leaks.size(), "leak")));
  }

  try {
    ProgressLine progress("sweep");
    const SweepReport report = internal::Sweep(
        clean, asked.leaks, options,
        [&](const Fault& fault, std::chrono::milliseconds limit) {
          progress.Refresh();
          return RunWith(launcher, settings, fault, limit);
        },
        [&](const SweepFinding& finding) { PrintFinding(finding, asked, launcher.program()); });
    Warn(report.Summary());
    return report.passed() ? kExitOk : kExitFinding;
  } catch (const Stopped& stopped) {
    return stopped.status;
  }
}

}  // namespace cltape::cli
