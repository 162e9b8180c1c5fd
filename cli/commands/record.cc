// cltape record: runs a program and writes a trace; with --runs, also finds what varies from run to run.
#include <chrono>
#include <ctime>
#include <map>
#include <thread>
#include <tuple>

#include "base/bytes/ranges.h"
#include "base/os/terminal.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/recorded_run.h"
#include "cli/options/setting_options.h"
#include "cli/output/comparison_text.h"
#include "cltape/comparison.h"
#include "cltape/error.h"
#include "trace/write/trace_writer.h"

namespace cltape::cli {
namespace {

// The bytes that differed between the first run and any later one: an entry for each argument or upload.
using VaryingBytes = std::map<std::tuple<uint32_t, uint64_t, Purpose, uint32_t>, Unchecked>;

// Lists the differences, and returns whether a replay can get past them once `varying` is left unchecked.
bool Reconcile(const Comparison& comparison, uint64_t run, VaryingBytes& varying) {
  if (comparison.equal()) return true;
  for (const Difference& difference : comparison.differences) Warn(Format("run {}: {}", run, TextOf(difference)));
  Warn(Format("run {}: {}", run, Summary(comparison)));
  for (const Unchecked& bytes : comparison.varying) {
    Ranges& ranges =
        varying.try_emplace({bytes.process, bytes.call, bytes.purpose, bytes.slot}, bytes).first->second.ranges;
    ranges.insert(ranges.end(), bytes.ranges.begin(), bytes.ranges.end());
    ranges = Normalized(std::move(ranges));
  }
  return comparison.call_differences == 0 && comparison.input_differences == comparison.byte_differences;
}

// Programs take time() for a seed or a timestamp, and within one second it would pass for a constant.
void AwaitNextSecond() {
  constexpr std::chrono::milliseconds kPollInterval(10);
  for (const std::time_t start = std::time(nullptr); std::time(nullptr) == start;)
    std::this_thread::sleep_for(kPollInterval);
}

// Returns the exit status.
int RecordAgain(Launcher& launcher, Settings settings, const std::string& trace, const RunResult& first) {
  const std::string path = settings.record;
  settings.record = launcher.folder() / "again.cltape";
  settings.log = false;
  settings.poison = true;
  VaryingBytes varying;
  bool repeatable = true;
  AwaitNextSecond();
  for (uint64_t run = 2; run <= settings.runs && repeatable; ++run) {
    if (const int status = launcher.TakeStopRequest()) return status;
    const RunResult again = RecordOnce(launcher, settings, Launcher::Output::kDiscarded);
    if (again.reported != 0 || again.signal != 0 || (again.status != 0 && first.status == 0)) {
      Warn(Format("run {} failed; the trace holds run 1, with nothing marked as unchecked", run));
      return again.ExitStatus();
    }
    if (!again.called) Warn(Format("run {}: the program made no OpenCL call", run));
    if (again.status != first.status) {
      Warn(Format("run {}: the program {}, but in run 1 it {}", run, again.Describe(), first.Describe()));
    }
    repeatable = again.called && Reconcile(CompareTraces(trace, settings.record), run, varying);
  }

  Ending ending = {.status = first.status};
  uint64_t size = 0;
  for (const auto& [place, bytes] : varying) size += TotalSize(ending.unchecked.emplace_back(bytes).ranges);
  if (size != 0) {
    FinishTrace(trace, ending);
    Warn(Format("{} varied; replays of {} leave {} unchecked", Plural(size, "byte"), path, size == 1 ? "it" : "them"));
  } else if (repeatable) {
    Warn(Format("the program sent the same in {}; 0 bytes are unchecked", Plural(settings.runs, "run")));
  }
  if (!repeatable) {
    const bool input_is_spent = !InputPosition() && !IsTerminal(StandardStream::kInput);
    Warn(Format(
        "mismatch: the runs differ in more than the bytes of arguments and uploads, so the trace may not replay{}",
        input_is_spent ? "\n  If the program reads standard input, give it a file, not a pipe." : ""));
  }
  return first.ExitStatus(repeatable ? kExitOk : kExitFinding);
}

}  // namespace

RecordedRun RecordProgram(const Settings& settings, const std::vector<std::string>& program) {
  Launcher launcher(program);
  const auto run_again = [&](const std::string& trace, const RunResult& first) {
    if (settings.runs == 1) return first.ExitStatus();
    if (first.signal == 0) return RecordAgain(launcher, settings, trace, first);
    Warn("the program is not run again, because its first run was cut short");
    return first.ExitStatus();
  };
  return RecordInto(launcher, settings, run_again);
}

int RecordCommand(CommandLine& command) {
  SettingOptions options{setting::kRecord};
  command.Parse(options.AddTo({.details = "An earlier trace of the same name is replaced only by a run that succeeds; "
                                          "after a failure both are kept.\n\n"
                                          "Example: cltape record -o saxpy.cltape -- ./saxpy"}));

  const Settings settings = options.Read();
  if (const auto option = options.FirstGiven(setting::kRulesOutReplay); !option.empty() && settings.runs > 1) {
    throw Error(Format("--runs prepares a trace for replay, which {} rules out", option));
  }
  return RecordProgram(settings, options.program()).status;
}

}  // namespace cltape::cli
