// cltape replay: answers a program from a trace, and judges whether it did what was recorded.
#include <csignal>
#include <filesystem>

#include "base/text/text.h"
#include "cli/commands/replay_in_test.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/break_option.h"
#include "cli/options/ignore_option.h"
#include "cli/options/launch_options.h"
#include "cltape/error.h"
#include "recorder/replay/verdict.h"

namespace cltape::cli {
namespace {

std::string RecordCommand(const std::string& path, const std::vector<std::string>& program) {
  // It travels in an environment variable, and exec refuses a very long one.
  constexpr size_t kLimit = 4096;
  std::string command = Format("cltape record -o {} --", ShellQuote(path));
  for (const std::string& word : program) {
    if (command.size() + word.size() > kLimit) return command + " ...";
    command += " " + ShellQuote(word);
  }
  return command;
}

class ReplayCommand final : public Subcommand {
 public:
  explicit ReplayCommand(const ReplayInTest& test) : test_(test) {}

  Usage Describe() override {
    return launch_.AddTo(
        {.name = "replay",
         .summary = "Answer a program from a trace, with no driver, and check that it does the same",
         .details = Format("{}\n\nExample: cltape replay saxpy.cltape -- ./saxpy", kRulesHelp),
         .options = {{.names = "FILE", .target = &path_, .help = "The trace", .required = true},
                     IgnoreOption(ignore_),
                     BreakOption("mismatch", breaks_),
                     {.names = "--stall",
                      .value = "SECONDS",
                      .target = &stall_,
                      .help = Format("How long to wait for a recorded call of another thread (default {})",
                                     std::chrono::duration<double>(ReplayOptions().stall_time).count())}}});
  }

  int Run() override {
    Settings settings = launch_.ToSettings();
    settings.replay = std::filesystem::absolute(path_);
    settings.ignore = ignore_;
    settings.record_command =
        test_.record_command.empty() ? RecordCommand(path_, launch_.program()) : test_.record_command;
    settings.stall = ParseSecondsOption("--stall", stall_);

    ReplayOptions options = {.ignore = ignore_, .record_command = settings.record_command};
    settings.breaks = breaks_;
    WithName("--break", [&] { options.break_at = BreaksOf(settings).call; });
    CheckReplayable(path_, options);

    Launcher launcher(launch_.program());
    const RunResult result = launcher.Run(settings);
    if (result.reported == kExitFailure) return kExitFailure;  // Work that is left out then says nothing new.
    if (result.signal == SIGTRAP && !breaks_.empty()) return result.ExitStatus();
    if (test_.skip_status != 0 && result.reported == 0 && result.status == test_.skip_status) return result.status;

    options.progress_folder = result.report_folder;
    const ReplayVerdict verdict = JudgeReplay(path_, options);
    for (const std::string& message : verdict.messages) Warn(message);
    return result.ExitStatus(verdict.passed ? kExitOk : kExitFinding);
  }

 private:
  const ReplayInTest& test_;
  LaunchOptions launch_;
  std::string path_;
  std::vector<std::string> ignore_;
  std::vector<std::string> breaks_;
  std::string stall_;
};

}  // namespace

std::unique_ptr<Subcommand> NewReplay(const ReplayInTest& test) { return std::make_unique<ReplayCommand>(test); }

std::unique_ptr<Subcommand> NewReplay() {
  static const ReplayInTest kNoTest;
  return NewReplay(kNoTest);
}

}  // namespace cltape::cli
