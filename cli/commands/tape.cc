// cltape tape: a test with a trace of its own. It is `record` under CLTAPE_MODE=record, and `replay` otherwise, with
// the options of both.
#include "recorder/tape/tape.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text/text.h"
#include "cli/commands/replay_in_test.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/capture_options.h"
#include "cltape/error.h"
#include "recorder/tape/trace_update.h"

namespace cltape::cli {
namespace {

constexpr const char* kTraceOfRecord = "-o,--output";
constexpr const char* kTraceOfReplay = "FILE";

const Option* FindOption(const Usage& usage, std::string_view names) {
  const auto found = std::ranges::find(usage.options, names, &Option::names);
  return found != usage.options.end() ? &*found : nullptr;
}

template <typename Value>
Value& ValueOfOption(const Usage& usage, std::string_view names) {
  return *std::get<Value*>(FindOption(usage, names)->target);
}

std::string ThisCommandRecording() {
  std::string command = "CLTAPE_MODE=record";
  std::ifstream words("/proc/self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) command += ' ' + ShellQuote(word);
  return command;
}

class TapeCommand final : public Subcommand {
 public:
  Usage Describe() override {
    Usage usage = {
        .name = "tape",
        .summary = "Run a test from its trace, or record that if CLTAPE_MODE is record",
        .details =
            "A recording replaces the trace only if the test passed, and only if it differs. The options of "
            "record and of replay each count in their own mode.\n\n"
            "Example: CLTAPE_MODE=record cltape tape traces/blur.cltape -- ./blur_test",
        .options = {{.names = "PATH", .target = &path_, .help = "The trace; with --name, its folder", .required = true},
                    {.names = "--name", .value = "TEST", .target = &name_, .help = "Name the trace after this test"},
                    {.names = "--skip-status",
                     .value = "N",
                     .target = &test_.skip_status,
                     .help = "The status with which the test says that it skipped itself"},
                    {.names = "--record-command",
                     .value = "TEXT",
                     .target = &test_.record_command,
                     .help = "The command that messages give for recording the test"}},
        .program = record_usage_.program};
    for (const Usage* launcher : {&record_usage_, &replay_usage_}) {
      for (const Option& option : launcher->options) {
        const bool left_out = option.names == kTraceOfRecord || option.names == kTraceOfReplay ||
                              option.names == "--passthrough" || CaptureOptions::RulesOutReplay(option);
        if (!left_out && FindOption(usage, option.names) == nullptr) usage.options.push_back(option);
      }
    }
    return usage;
  }

  int Run() override {
    const TapeMode mode = TapeModeFromEnvironment();
    CheckIgnoreRules(rules());
    TakeDriverFromEnvironment();
    if (!name_.empty()) path_ = std::filesystem::path(path_) / TapeFileName(name_);
    return mode == TapeMode::kRecord ? Record() : Replay();
  }

 private:
  const std::vector<std::string>& rules() const {
    return ValueOfOption<std::vector<std::string>>(replay_usage_, "--ignore");
  }

  // As TapeTest does, so that one run of CTest records all its tests on one device.
  void TakeDriverFromEnvironment() {
    auto& driver = ValueOfOption<std::string>(record_usage_, "--driver");
    const char* inherited = std::getenv("CLTAPE_DRIVER");
    if (inherited != nullptr && driver.empty() && !ValueOfOption<bool>(record_usage_, "--stub")) driver = inherited;
    unsetenv("CLTAPE_DRIVER");
  }

  int Record() {
    const TraceUpdate update(path_, rules());
    ValueOfOption<std::string>(record_usage_, kTraceOfRecord) = update.draft();
    const int status = record_->Run();
    if (status == kExitOk) {
      Warn(update.Commit());
    } else {
      Warn(status == test_.skip_status ? update.CommitSkipped()
                                       : Format("the test failed, so {} is not written", path_));
    }
    return status;
  }

  int Replay() {
    if (test_.record_command.empty()) test_.record_command = ThisCommandRecording();
    try {
      RequireTape(path_, test_.record_command);
    } catch (const FileError&) {
      if (!SkipsBeforeAnyCall()) throw;
      return test_.skip_status;
    }
    // The options that both launchers have were given to the first. The machine that replays may lack the driver.
    for (const Option& option : replay_usage_.options) {
      const Option* given = FindOption(record_usage_, option.names);
      if (given == nullptr || option.names == "--driver") continue;
      std::visit([&]<typename Value>(Value* target) { *target = *std::get<Value*>(given->target); }, option.target);
    }
    *replay_usage_.program = *record_usage_.program;
    ValueOfOption<std::string>(replay_usage_, kTraceOfReplay) = path_;
    return replay_->Run();
  }

  // Such a test has no trace, and can't get one.
  bool SkipsBeforeAnyCall() const {
    if (test_.skip_status == 0) return false;
    Settings stub;
    stub.backend = Settings::BackendKind::kStub;
    const RunResult result = Launcher(*record_usage_.program).Run(stub, Launcher::Output::kDiscarded);
    return !result.called && result.ExitStatus() == test_.skip_status;
  }

  std::string path_;
  std::string name_;
  ReplayInTest test_;
  const std::unique_ptr<Subcommand> record_ = NewRecord();
  const std::unique_ptr<Subcommand> replay_ = NewReplay(test_);
  const Usage record_usage_ = record_->Describe();
  const Usage replay_usage_ = replay_->Describe();
};

}  // namespace

std::unique_ptr<Subcommand> NewTape() { return std::make_unique<TapeCommand>(); }

}  // namespace cltape::cli
