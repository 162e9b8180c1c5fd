// cltape record: runs a program and writes a trace; with --runs, also finds what varies from run to run.
#include <unistd.h>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/recorded_run.h"
#include "cli/launcher/varying_bytes.h"
#include "cli/options/capture_options.h"
#include "cli/options/launch_options.h"
#include "cli/output/comparison_text.h"
#include "cltape/comparison.h"
#include "cltape/error.h"
#include "trace/write/trace_writer.h"

namespace cltape::cli {
namespace {

// Lists the differences, and returns whether a replay can get past them once `varying` is left unchecked.
bool Reconcile(const Comparison& comparison, int run, VaryingBytes& varying) {
  if (comparison.equal()) return true;
  for (const Difference& difference : comparison.differences) Warn(Format("run {}: {}", run, TextOf(difference)));
  Warn(Format("run {}: {}", run, Summary(comparison)));
  for (const Unchecked& bytes : comparison.varying) varying.Add(bytes);
  return comparison.call_differences == 0 && comparison.input_differences <= comparison.varying.size();
}

class RecordCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return launch_.AddTo(capture_.AddTo(
        {.name = "record",
         .summary = "Run a program on the real driver, and write a trace",
         .details =
             "An earlier trace of the same name is kept if the program makes no OpenCL call, or finds no platform.\n\n"
             "Example: cltape record -o saxpy.cltape -- ./saxpy",
         .options = {{.names = "-o,--output",
                      .value = "FILE",
                      .target = &path_,
                      .help = "The trace to write",
                      .required = true},
                     {.names = "--runs",
                      .value = "N",
                      .target = &runs_,
                      .help = "Run N times, and mark the bytes that vary as unchecked"},
                     {.names = "--timing", .target = &timing_, .help = "Store the device's times for each command"},
                     {.names = "--from-source",
                      .target = &from_source_,
                      .help = "Refuse cached program binaries, so that the program builds from source"},
                     {.names = "--passthrough",
                      .target = &passthrough_,
                      .help = "Keep extensions that cannot be recorded; the trace will not replay"},
                     launch_.StubOption()}}));
  }

  int Run() override {
    if (passthrough_ && runs_ > 1) throw Error("--runs prepares a trace for replay, which --passthrough rules out");
    if (const std::string option = capture_.FirstAgainstReplay(); !option.empty() && runs_ > 1) {
      throw Error(Format("--runs prepares a trace for replay, which {} rules out", option));
    }
    settings_ = launch_.ToSettings();
    capture_.ApplyTo(settings_);
    settings_.timing = timing_;
    settings_.from_source = from_source_;
    settings_.passthrough = passthrough_;

    Launcher launcher(launch_.program());
    input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
    const auto [first, has_calls] = RecordInto(path_, launcher, settings_);
    if (!has_calls || first.reported != 0 || runs_ == 1) return first.ExitStatus();
    if (first.signal != 0) {
      Warn("the program is not run again, because its first run was cut short");
      return first.ExitStatus();
    }
    return RunAgain(launcher, first);
  }

 private:
  // Returns the exit status.
  int RunAgain(Launcher& launcher, const RunResult& first) const {
    Settings settings = settings_;
    settings.record = launcher.folder() / "again.cltape";
    settings.log = false;
    settings.poison = true;
    VaryingBytes varying;
    bool repeatable = true;
    for (int run = 2; run <= runs_ && repeatable; ++run) {
      if (const int signal = launcher.TakeStopSignal()) return RunResult{.signal = signal}.ExitStatus();
      if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
      const RunResult again = RecordOnce(launcher, settings, Launcher::Output::kDiscarded);
      if (again.reported != 0 || again.signal != 0) {
        Warn(Format("run {} failed; {} holds run 1, with nothing marked as unchecked", run, path_));
        return again.ExitStatus();
      }
      if (!again.called) Warn(Format("run {}: the program made no OpenCL call", run));
      if (again.status != first.status) {
        Warn(Format("run {}: the program {}, but in run 1 it {}", run, again.DescribeEnd(), first.DescribeEnd()));
      }
      repeatable = again.called && Reconcile(CompareTraces(path_, settings.record), run, varying);
    }

    if (varying.size() != 0) {
      FinishTrace(path_, {.status = first.status, .unchecked = varying.Merged()});
      Warn(Format("{} varied; replays of {} leave {} unchecked", Plural(varying.size(), "byte"), path_,
                  varying.size() == 1 ? "it" : "them"));
    } else if (repeatable) {
      Warn(Format("the program sent the same in {}; 0 bytes are unchecked", Plural(runs_, "run")));
    }
    if (!repeatable) {
      const bool input_is_spent = input_start_ < 0 && isatty(STDIN_FILENO) == 0;
      Warn(Format("mismatch: the runs differ in more than the bytes of arguments and uploads, so {} may not replay{}",
                  path_, input_is_spent ? "\n  If the program reads standard input, give it a file, not a pipe." : ""));
    }
    return first.ExitStatus(repeatable ? kExitOk : kExitFinding);
  }

  LaunchOptions launch_;
  CaptureOptions capture_;
  std::string path_;
  int runs_ = 1;
  bool timing_ = false;
  bool from_source_ = false;
  bool passthrough_ = false;

  Settings settings_;
  off_t input_start_ = -1;  // Negative if standard input can't be rewound.
};

}  // namespace

std::unique_ptr<Subcommand> NewRecord() { return std::make_unique<RecordCommand>(); }

}  // namespace cltape::cli
