#include "cli/launcher/launcher.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/os/descendants.h"
#include "base/os/file.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/fault.h"

namespace cltape::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollInterval(50);

// A process that outlives the program may be on its way to its first OpenCL call, or a daemon that will never
// make one. It is taken for a daemon once it has been idle for kIdleLimit, or has run for kBusyLimit.
constexpr std::chrono::seconds kIdleLimit(2);
constexpr std::chrono::seconds kBusyLimit(20);

constexpr const char* kUsualCauses =
    "  The usual causes:\n"
    "  - it is linked statically, or has a loader of its own that takes no layers, such as CUDA's\n"
    "  - it runs with a cleared environment (sudo, env -i, a container), or is setuid\n"
    "  - it makes its calls under another cltape launcher, which alone sees them\n"
    "  - it fell back to the CPU, or ended before it got to OpenCL";

// The latest run has passed its findings on, or its program has ended with kExitFinding for reasons of its own.
bool finding_status_is_explained = false;

// Of the launcher whose program has started this command; empty if there is none.
std::string OuterReportFolder() { return Settings::FromEnvironment(setting::kForReports).report; }

int StatusOfSignal(const Signal& signal) { return ProcessEnd{.signal = signal.number}.ShellStatus(); }

std::string Names(const std::vector<Descendant>& processes) {
  std::vector<std::string> names(processes.size());
  std::ranges::transform(processes, names.begin(),
                         [](const Descendant& process) { return Format("{} (pid {})", process.name, process.pid); });
  return Join(names, ", ");
}

// Under another launcher, the variables are that one's and not the user's.
void WarnOfDroppedVariables(const Settings& settings) {
  if (!OuterReportFolder().empty()) return;
  for (const auto& [name, value] : settings.Variables()) {
    if (value.empty() && !GetVariable(name).empty()) {
      Warn(Format("warning: {} has no effect here, since a launcher reads only its options", name));
    }
  }
}

}  // namespace

int RunResult::ExitStatus(int verdict) const {
  if (const int own = CombineStatus(reported, verdict); own != 0) return own;
  return ShellStatus();
}

std::vector<std::string> RunResult::AllFindings() const {
  std::vector<std::string> all = findings;
  all.insert(all.end(), failures.begin(), failures.end());
  for (const Notice& notice : notices) {
    if (notice.kind == Notice::Kind::kFailedTest) all.push_back(notice.text);
  }
  return all;
}

void TellFinding(const std::string& message) {
  ReportWriter(OuterReportFolder()).Send({kExitFinding, message});
  finding_status_is_explained = true;
}

void TellOuterLauncher(const std::string& subcommand, int status) {
  if (status != kExitFinding || finding_status_is_explained || OuterReportFolder().empty()) return;
  ReportWriter(OuterReportFolder())
      .Send({kExitFinding, Format("the program has run 'cltape {}', which ended with a finding", subcommand)});
}

std::string LocateDriver(const std::string& driver) {
  const int error = AccessError(driver, FileAccess::kRead);
  if (error == 0) return std::filesystem::absolute(driver);
  if (driver.find('/') == std::string::npos) return driver;
  throw FileError(Format("cannot read the driver {}: {}", driver, ErrorText(error)));
}

void WarnOfNoCall(const std::string& consequence) {
  Warn(Format("warning: the program made no OpenCL call, so {}\n{}", consequence, kUsualCauses));
}

// Follows one run of the program.
class Launcher::Supervisor {
 public:
  Supervisor(const SignalWatch& signals, const Settings& settings, Output output,
             std::optional<std::chrono::milliseconds> time_limit)
      : signals_(signals),
        quiet_(!TellsFindings(output)),
        deadline_(time_limit ? Clock::now() + *time_limit : Clock::time_point::max()),
        faults_(settings.fail),
        trace_(settings.record.empty() ? settings.replay : settings.record),
        reports_(settings.report) {
    result_.report_folder = settings.report;
  }

  RunResult Follow(ProcessId program) {
    program_ = program;
    const std::optional<Signal> stop = WaitForProgram();
    if (!quiet_ && IsWorthTelling(result_.signal)) Warn("the program " + result_.Describe());
    if (const std::optional<Signal> later_stop = stop ? stop : WaitForOrphans()) StopOrphans(*later_stop);
    PrintReports();
    result_.called = reports_.called();
    result_.reported = reports_.status();
    result_.notices = reports_.notices();
    if (result_.signal == 0) ReportUncheckedLeaks();
    JudgeSuspicions();
    if (!quiet_) WarnOfIdleFaults();
    finding_status_is_explained = !quiet_ && result_.ExitStatus() == kExitFinding;
    return result_;
  }

 private:
  // Returns the signal that made the launcher end the program, if one did.
  std::optional<Signal> WaitForProgram() {
    std::optional<Signal> stop;
    while (program_ != 0) {
      if (Clock::now() > deadline_) {
        result_.timed_out = true;
        descendants_.KillAll();
      }
      const std::optional<Signal> signal = Pause();
      if (!signal) continue;
      if (program_ != 0) signal->PassOn(program_);
      if (signal->AsksToStop()) stop = signal;
    }
    if (stop) result_.stop_status = StatusOfSignal(*stop);
    const bool obeyed = stop && result_.ExitStatus() == result_.stop_status;
    return obeyed ? stop : std::nullopt;
  }

  // Returns the signal that cut the wait short, if one did.
  std::optional<Signal> WaitForOrphans() {
    const Clock::time_point start = Clock::now();
    Clock::time_point last_use = start;
    Clock::time_point last_activity = start;
    uint64_t earlier_ticks = 0;
    bool announced = false;
    for (auto orphans = descendants_.List(); !orphans.empty(); orphans = descendants_.List()) {
      const Clock::time_point now = Clock::now();
      uint64_t ticks = 0;
      for (const Descendant& orphan : orphans) {
        ticks += orphan.cpu_ticks;
        if (orphan.runnable) last_activity = now;
        if (!trace_.empty() && orphan.HasOpen(trace_)) last_use = last_activity = now;
      }
      if (std::exchange(earlier_ticks, ticks) != ticks) last_activity = now;

      if (now - last_activity > kIdleLimit || now - last_use > kBusyLimit) {
        Warn(Format("not waiting any longer for {}, which the program left running", Names(orphans)));
        break;
      }
      if (now - start > 2 * kIdleLimit && !std::exchange(announced, true)) {
        Warn(Format("the program has ended; waiting for {}", Names(orphans)));
      }

      const std::optional<Signal> signal = Pause();
      if (!signal) continue;
      if (signal->AsksToStop()) {
        result_.signal = signal->number;
        result_.stop_status = StatusOfSignal(*signal);
        return signal;
      }
    }
    return std::nullopt;
  }

  // A shell dies of a signal without passing it to its children.
  void StopOrphans(const Signal& signal) {
    for (const Descendant& orphan : descendants_.List()) signal.PassOn(orphan.pid);
    const Clock::time_point limit = Clock::now() + kIdleLimit;
    for (auto orphans = descendants_.List(); !orphans.empty(); orphans = descendants_.List()) {
      if (Clock::now() > limit) return Warn(Format("{} did not stop", Names(orphans)));
      Pause();
    }
  }

  // Waits a little, and takes note of what has happened.
  std::optional<Signal> Pause() {
    const std::optional<Signal> signal = signals_.Wait(kPollInterval);
    if (const std::optional<ProcessEnd> end = descendants_.Reap(program_)) {
      program_ = 0;
      static_cast<ProcessEnd&>(result_) = *end;
    }
    PrintReports();
    return signal;
  }

  void PrintReports() {
    for (const Report& report : reports_.Poll()) {
      if (report.status == kExitFinding) AddFinding(report.message);
      // Each process runs into a full disk or a missing driver for itself.
      if (report.status == kExitFailure && result_.failures.insert(report.message).second) outer_.Send(report);
    }
  }

  void AddFinding(const std::string& message) {
    result_.findings.push_back(message);
    result_.reported = CombineStatus(result_.reported, kExitFinding);
    if (!quiet_) outer_.Send({kExitFinding, message});
  }

  void JudgeSuspicions() {
    // A program that was stopped, or that met an injected fault, had a reason to end as it did.
    const bool struck = std::ranges::count(result_.notices, Notice::Kind::kFaultStruck, &Notice::kind) != 0;
    if (struck || result_.stop_status != 0 || result_.timed_out) return;
    const Suspicions suspicions = reports_.suspicions(result_.status != 0 || IsWorthTelling(result_.signal));
    if (!suspicions.failed_build.empty() && !suspicions.launched) AddFinding(suspicions.failed_build);
    for (const std::string& hazard : suspicions.hazards) AddFinding(hazard);
    for (const std::string& note : suspicions.notes) Warn(note);
  }

  void ReportUncheckedLeaks() {
    // Counted, since two threads' notices can arrive in either order.
    std::map<std::string, int> holders;
    for (const Notice& notice : result_.notices) {
      if (notice.kind == Notice::Kind::kHolds) ++holders[notice.text];
      if (notice.kind == Notice::Kind::kHoldsNothing) --holders[notice.text];
    }
    for (const auto& [process, holds] : holders) {
      if (holds <= 0) continue;
      AddFinding(Format(
          "leak: a process still held OpenCL objects; {} ran no exit handler, which would have named them", process));
    }
  }

  void WarnOfIdleFaults() const {
    for (const Fault& fault : faults_) {
      const bool struck = std::ranges::any_of(result_.notices, [&](const Notice& notice) {
        return notice.kind == Notice::Kind::kFaultStruck && notice.text == ToString(fault);
      });
      if (!struck) Warn("warning: " + NeverStruck(fault));
    }
  }

  const SignalWatch& signals_;
  bool quiet_;
  Clock::time_point deadline_;
  std::vector<Fault> faults_;
  std::string trace_;
  ReportReader reports_;
  const ReportWriter outer_{OuterReportFolder()};  // The outermost launcher prints each report.
  Descendants descendants_;
  ProcessId program_ = 0;  // Until it has ended.
  RunResult result_;
};

RunResult Launcher::Run(Settings settings, Output output, std::optional<std::chrono::milliseconds> time_limit) {
  settings.driver = LocateDriver(settings.driver);
  for (std::string* path : {&settings.simulating.coverage, &settings.simulating.suppress, &settings.platforms_of}) {
    if (!path->empty()) *path = std::filesystem::absolute(*path);
  }
  if (runs_ == 0) WarnOfDroppedVariables(settings);
  if (runs_ != 0 && input_start_) SetInputPosition(*input_start_);
  settings.report = folder() / Format("run-{}", ++runs_);
  std::filesystem::create_directory(settings.report);
  const bool silent = output == Output::kSilent;
  const ChildOptions options = {.environment = environment_.Changes(settings),
                                .output = silent || output == Output::kDiscarded ? kNullDevice : "",
                                .errors = silent ? kNullDevice : "",
                                .core_dumps = !silent,
                                .signals = &signals_};
  Supervisor supervisor(signals_, settings, output, time_limit);
  return supervisor.Follow(StartProgram(program_, options));
}

int Launcher::TakeStopRequest() {
  // One SIGCHLD can be pending, and it reads as no signal.
  for (int misses = 0; misses < 2;) {
    const std::optional<Signal> signal = signals_.Wait({});
    if (signal && signal->AsksToStop()) return StatusOfSignal(*signal);
    if (!signal) ++misses;
  }
  return 0;
}

}  // namespace cltape::cli
