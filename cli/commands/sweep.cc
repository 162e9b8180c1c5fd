// cltape sweep: a program once for each of its calls that can fail, with that call failing.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "backends/layers/sweep_plan.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/device_choice.h"
#include "cli/options/launch_options.h"
#include "cli/output/progress_line.h"
#include "cltape/error.h"
#include "cltape/hazard.h"

namespace cltape::cli {
namespace {

using internal::SweepRun;

// The first run fills the driver's caches, so it may take this many times --timeout.
constexpr int kColdStart = 10;

int StatusOfSignal(int signal) { return RunResult{.signal = signal}.ExitStatus(); }

// A script ends with 128 and the number of the signal that killed its last command.
bool Crashed(const RunResult& result) {
  return result.signal != 0 || std::ranges::any_of(std::array{SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL},
                                                   [&](int signal) { return result.status == StatusOfSignal(signal); });
}

SweepRun ToSweepRun(const RunResult& result) {
  SweepRun run = {.end = result.timed_out     ? SweepRun::End::kHung
                         : Crashed(result)    ? SweepRun::End::kCrashed
                         : result.status != 0 ? SweepRun::End::kReportedError
                                              : SweepRun::End::kSucceeded,
                  .how = result.timed_out ? "did not end in time (--timeout)" : result.DescribeEnd()};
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
    Usage usage = launch_.AddTo(
        {.name = "sweep",
         .summary = "Run a program once for each call that can fail, and report how it copes",
         .details = "A run passes if the program ends with a status other than 0, and releases what it has made.\n\n"
                    "Example: cltape sweep --stub -- ./saxpy",
         .options = {
             launch_.StubOption(),
             {.names = "--sim", .target = &sim_, .help = "Use the simulator, and report its hazards too"},
             {.names = "--device", .value = "NAME_OR_FILE", .target = &device_, .help = "The same, with this device"},
             {.names = "--ignore",
              .value = "HAZARD_KIND",
              .target = &ignore_,
              .help = "On the simulator: don't report this kind of hazard; can be repeated"},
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
    std::erase_if(usage.options, [](const Option& option) { return option.names == "--fail"; });
    return usage;
  }

  int Run() override {
    ReadOptions();
    Settings settings = launch_.ToSettings();
    const bool clean_leaks_count = std::exchange(settings.leaks, true);
    settings.sweep = true;
    Launcher launcher(launch_.program());
    ChooseBackend(settings, launcher);
    input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);

    const auto start = std::chrono::steady_clock::now();
    const RunResult first =
        launcher.Run(settings, Launcher::Output::kUnreported,
                     options_.timeout ? std::optional(*options_.timeout * kColdStart) : std::nullopt);
    if (first.stop_signal != 0) return StatusOfSignal(first.stop_signal);
    SweepRun clean = ToSweepRun(first);
    clean.time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    if (clean.end != SweepRun::End::kSucceeded || first.reported == kExitFailure) return Refuse(first, clean);
    if (!first.called) WarnOfNoCall("no call can be failed");
    if (!clean.leaks.empty() && !clean_leaks_count) {
      Warn(Format("sweep: {} of the run with no fault left aside; --leaks lists them",
                  Plural(clean.leaks.size(), "leak")));
    }

    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      ProgressLine progress("sweep");
      const SweepReport report = internal::Sweep(
          clean, clean_leaks_count, options_,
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
    WithName("--only", [&] { std::ranges::transform(only_, std::back_inserter(options_.only), ParseFunction); });
    WithName("--skip", [&] { std::ranges::transform(skip_, std::back_inserter(options_.skip), ParseFunction); });
    WithName("--allow",
             [&] { std::ranges::transform(allow_, std::back_inserter(options_.allow), internal::ParseSweepProblem); });
    options_.first = static_cast<uint64_t>(first_);
    options_.timeout = ParseSecondsOption("--timeout", timeout_);
  }

  void ChooseBackend(Settings& settings, const Launcher& launcher) {
    const bool stub = settings.backend == Settings::BackendKind::kStub;
    if (sim_ || !device_.empty()) {
      if (stub) throw Error("--stub and the simulator can't both answer the program; leave out one");
      settings.backend = Settings::BackendKind::kSim;
      DeviceChoice(device_, "").AddTo(settings, launcher.folder());
      again_ = {"cltape", "sim"};
      settings.ignore = ignore_;
      for (const std::string& kind : ignore_) {
        again_.insert(again_.end(), {"--ignore", std::string(ToString(ParseHazardKind(kind)))});
      }
    } else {
      if (!ignore_.empty()) throw Error("--ignore needs --sim");
      again_ = {"cltape", "run"};
    }
    if (stub) again_.emplace_back("--stub");
    for (const auto& [option, value] :
         {std::pair{"--device", device_}, {"--driver", settings.driver}, {"--max-version", settings.max_version}}) {
      if (!value.empty()) again_.insert(again_.end(), {option, value});
    }
  }

  static int Refuse(const RunResult& first, const SweepRun& clean) {
    if (first.reported == kExitFailure) return kExitFailure;
    for (const std::string& hazard : clean.failed_checks) Warn(hazard);
    Warn("a sweep needs a program that succeeds when no call fails, but it " + clean.how);
    if (!clean.failed_checks.empty() || first.timed_out) return kExitFinding;
    return RunResult{.status = first.status, .signal = first.signal}.ExitStatus();
  }

  SweepRun RunWith(Launcher& launcher, Settings settings, const Fault& fault, std::chrono::milliseconds timeout) const {
    if (const int signal = launcher.TakeStopSignal()) throw Stopped{StatusOfSignal(signal)};
    if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
    settings.fail = {ToString(fault)};
    const RunResult result = launcher.Run(settings, Launcher::Output::kSilent, timeout);
    std::filesystem::remove_all(result.report_folder);
    if (result.stop_signal != 0) throw Stopped{StatusOfSignal(result.stop_signal)};
    if (result.reported == kExitFailure) throw Stopped{kExitFailure};
    return ToSweepRun(result);
  }

  void Print(const SweepFinding& finding) const {
    std::vector<std::string> words = again_;
    if (finding.problem == SweepProblem::kLeaked) words.emplace_back("--leaks");
    if (finding.fault) words.insert(words.end(), {"--fail", ToString(*finding.fault)});
    words.emplace_back("--");
    words.insert(words.end(), launch_.program().begin(), launch_.program().end());
    std::ranges::transform(words, words.begin(), ShellQuote);
    Warn(Format("{}\n  To see it again: {}", finding.message, Join(words, " ")));
    for (const std::string& detail : finding.details) Warn(detail);
  }

  LaunchOptions launch_;
  SweepOptions options_;
  bool sim_ = false;
  std::string device_;
  std::vector<std::string> ignore_;
  std::vector<std::string> only_;
  std::vector<std::string> skip_;
  std::vector<std::string> allow_;
  int first_ = 0;
  std::string timeout_;
  off_t input_start_ = -1;
  std::vector<std::string> again_;  // The launcher that repeats one run.
};

}  // namespace

std::unique_ptr<Subcommand> NewSweep() { return std::make_unique<SweepCommand>(); }

}  // namespace cltape::cli
