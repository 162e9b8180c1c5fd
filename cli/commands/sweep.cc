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

class SweepCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return flags_.AddTo(
        {.name = "sweep",
         .summary = "Run a program once for each call that can fail, and report how it copes",
         .details = "A run passes if the program ends with a status other than 0, and releases what it has made.\n\n"
                    "Example: cltape sweep --stub -- ./saxpy",
         .options = {
             {.names = "--sim",
              .target = &sim_,
              .help = "Use the simulator, as --device does, and report its hazards too"},
             {.names = "--only",
              .value = "FUNCTION",
              .target = &only_,
              .help = "Fail only this function's calls; can be repeated (default: all but retains and releases)"},
             {.names = "--skip", .value = "FUNCTION", .target = &skip_, .help = "Don't fail it; can be repeated"},
             {.names = "--first", .value = "N", .target = &first_, .help = "Fail only each function's first N calls"},
             {.names = "--all-errors",
              .target = &options_.all_errors,
              .help = "Try each error that the specification lists for valid arguments, and not only one"},
             {.names = "--allow",
              .value = "PROBLEM",
              .target = &allow_,
              .help = "Don't report crashed, hung, leaked, swallowed or failed-check runs; can be repeated"},
             {.names = "--timeout",
              .value = "SECONDS",
              .target = &timeout_,
              .help = "When a run has hung (default: ten times the first run, and at least 10)"}}});
  }

  int Run() override {
    ReadOptions();
    Settings settings = asked_;
    settings.leaks = settings.sweep = true;
    Launcher launcher(flags_.program());
    if (settings.backend == BackendKind::kSim) DeviceChoice(asked_.device, "").AddTo(settings, launcher.folder());

    const auto start = std::chrono::steady_clock::now();
    const RunResult first =
        launcher.Run(settings, Launcher::Output::kUnreported,
                     options_.timeout ? std::optional(*options_.timeout * kColdStart) : std::nullopt);
    if (first.stop_status != 0) return first.stop_status;
    SweepRun clean = ToSweepRun(first);
    clean.time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    if (clean.end != SweepRun::End::kSucceeded || first.reported == kExitFailure) return Refuse(first, clean);
    if (!first.called) WarnOfNoCall("no call can be failed");
    if (!clean.leaks.empty() && !asked_.leaks) {
      Warn(Format("sweep: {} of the run with no fault left aside; --leaks lists them",
                  Plural(clean.leaks.size(), "leak")));
    }

    try {
      ProgressLine progress("sweep");
      const SweepReport report = internal::Sweep(
          clean, asked_.leaks, options_,
          [&](const Fault& fault, std::chrono::milliseconds timeout) {
            progress.Refresh();
            return RunWith(launcher, settings, fault, timeout);
          },
          [this](const SweepFinding& finding) { Print(finding); });
      Warn(report.Summary());
      return report.passed() ? kExitOk : kExitFinding;
    } catch (const Stopped& stopped) {
      return stopped.status;
    }
  }

 private:
  struct Stopped {
    int status;
  };

  void ReadOptions() {
    setting::WithName("--only",
                      [&] { std::ranges::transform(only_, std::back_inserter(options_.only), ParseFunction); });
    setting::WithName("--skip",
                      [&] { std::ranges::transform(skip_, std::back_inserter(options_.skip), ParseFunction); });
    setting::WithName("--allow", [&] {
      std::ranges::transform(allow_, std::back_inserter(options_.allow), internal::ParseSweepProblem);
    });
    options_.first = static_cast<uint64_t>(first_);
    if (!timeout_.empty())
      setting::WithName("--timeout", [&] { setting::ReadValue(timeout_, options_.timeout.emplace()); });

    asked_ = flags_.Read();
    if (sim_ || flags_.Given("--device")) {
      if (asked_.backend == BackendKind::kStub) {
        throw Error("--stub and the simulator can't both answer the program; leave out one");
      }
      asked_.backend = BackendKind::kSim;
      std::ranges::for_each(asked_.ignore, ParseHazardKind);
    } else if (const auto option = flags_.FirstGiven(setting::kNeedsSim); !option.empty()) {
      throw Error(Format("{} needs --sim", option));
    }
  }

  static int Refuse(const RunResult& first, const SweepRun& clean) {
    if (first.reported == kExitFailure) return kExitFailure;
    for (const std::string& hazard : clean.failed_checks) Warn(hazard);
    Warn("a sweep needs a program that succeeds when no call fails, but it " + clean.how);
    if (!clean.failed_checks.empty() || first.timed_out) return kExitFinding;
    return first.ShellStatus();
  }

  static SweepRun RunWith(Launcher& launcher, Settings settings, const Fault& fault,
                          std::chrono::milliseconds timeout) {
    if (const int status = launcher.TakeStopRequest()) throw Stopped{status};
    settings.fail = {fault};
    const RunResult result = launcher.Run(settings, Launcher::Output::kSilent, timeout);
    std::filesystem::remove_all(result.report_folder);
    if (result.stop_status != 0) throw Stopped{result.stop_status};
    if (result.reported == kExitFailure) throw Stopped{kExitFailure};
    return ToSweepRun(result);
  }

  void Print(const SweepFinding& finding) const {
    Settings again = asked_;
    again.leaks = finding.problem == SweepProblem::kLeaked;
    if (finding.fault) again.fail = {*finding.fault};
    const setting::Tags launcher = again.backend == BackendKind::kSim ? setting::kSim : setting::kRun;
    Warn(Format("{}\n  To see it again: {}", finding.message, again.Command(launcher, flags_.program())));
    for (const std::string& detail : finding.details) Warn(detail);
  }

  SettingOptions flags_{setting::kSweep};
  Settings asked_;
  SweepOptions options_;
  bool sim_ = false;
  std::vector<std::string> only_;
  std::vector<std::string> skip_;
  std::vector<std::string> allow_;
  int first_ = 0;
  std::string timeout_;
};

}  // namespace

std::unique_ptr<Subcommand> NewSweep() { return std::make_unique<SweepCommand>(); }

}  // namespace cltape::cli
