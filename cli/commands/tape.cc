// cltape tape: a test with a trace of its own. It is `record` under CLTAPE_MODE=record, and `replay` otherwise, with
// the options of both.
#include "recorder/tape/tape.h"

#include <filesystem>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/commands/tape_modes.h"
#include "cli/launcher/launcher.h"
#include "cli/options/setting_options.h"
#include "cltape/error.h"
#include "recorder/tape/trace_update.h"

namespace cltape::cli {
namespace {

class TapeCommand final : public Subcommand {
 public:
  explicit TapeCommand(std::vector<std::string> command_line) : command_line_(std::move(command_line)) {}

  Usage Describe() override {
    return options_.AddTo(
        {.name = "tape",
         .summary = "Run a test from its trace, or record that if CLTAPE_MODE is record",
         .details = "A recording replaces the trace only if the test passed, and only if it differs. The options of "
                    "record and of replay each count in their own mode.\n\n"
                    "Example: CLTAPE_MODE=record cltape tape traces/blur.cltape -- ./blur_test",
         .options = {
             {.names = "PATH", .target = &path_, .help = "The trace; with --name, its folder", .required = true},
             {.names = "--name", .value = "TEST", .target = &name_, .help = "Name the trace after this test"},
             {.names = "--skip-status",
              .value = "N",
              .target = &skip_status_,
              .help = "The status with which the test says that it skipped itself"},
             {.names = "--record-command",
              .value = "TEXT",
              .target = &record_command_,
              .help = "The command that messages give for recording the test"}}});
  }

  int Run() override {
    const Settings inherited = Settings::FromEnvironment(setting::kForFixtures);
    SetVariable("CLTAPE_DRIVER", "");  // It does have an effect, so the launcher must not warn of it.
    const Settings replaying = options_.ReadAs(setting::kReplay);
    CheckIgnoreRules(replaying.ignore);
    if (!name_.empty()) path_ = std::filesystem::path(path_) / TapeFileName(name_);
    return inherited.mode == TapeMode::kRecord ? Record(inherited.driver, replaying.ignore) : Replay(replaying);
  }

 private:
  int Record(const std::string& inherited_driver, const std::vector<std::string>& rules) const {
    const TraceUpdate update(path_, rules);
    Settings settings = options_.ReadAs(setting::kRecord);
    settings.record = update.draft();
    // As TapeTest does, so that one run of CTest records all its tests on one device.
    if (settings.driver.empty() && settings.backend == BackendKind::kReal) settings.driver = inherited_driver;
    const int status = RecordProgram(settings, options_.program());
    if (status == kExitOk) {
      Warn(update.Commit());
    } else {
      Warn(status == skip_status_ ? update.CommitSkipped() : Format("the test failed, so {} is not written", path_));
    }
    return status;
  }

  int Replay(Settings settings) const {
    settings.replay = path_;
    settings.driver.clear();  // The machine that replays may lack it.
    settings.replaying.record_command = record_command_.empty() ? ThisCommandRecording() : record_command_;
    try {
      RequireTape(path_, settings.replaying.record_command);
    } catch (const FileError&) {
      if (!SkipsBeforeAnyCall()) throw;
      return skip_status_;
    }
    return ReplayProgram(settings, options_.program(), skip_status_);
  }

  std::string ThisCommandRecording() const {
    std::vector<std::string> words = command_line_;
    for (std::string& word : words) word = ShellQuote(word);
    return Settings{.mode = TapeMode::kRecord}.Assignments(setting::kForFixtures) + Join(words, " ");
  }

  // Such a test has no trace, and can't get one.
  bool SkipsBeforeAnyCall() const {
    if (skip_status_ == 0) return false;
    const RunResult result =
        Launcher(options_.program()).Run({.backend = BackendKind::kStub}, Launcher::Output::kDiscarded);
    return !result.called && result.ExitStatus() == skip_status_;
  }

  const std::vector<std::string> command_line_;
  SettingOptions options_{setting::kTape};
  std::string path_;
  std::string name_;
  int skip_status_ = 0;
  std::string record_command_;
};

}  // namespace

std::unique_ptr<Subcommand> NewTape(const std::vector<std::string>& command_line) {
  return std::make_unique<TapeCommand>(command_line);
}

}  // namespace cltape::cli
