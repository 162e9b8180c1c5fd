// cltape replay: answers a program from a trace, and judges whether it did what was recorded.
#include <filesystem>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/setting_options.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "dropin/launch/setting_values.h"
#include "recorder/replay/verdict.h"

namespace cltape::cli {

int ReplayProgram(Settings settings, const std::vector<std::string>& program, int skip_status) {
  const std::string path = settings.replay;
  settings.replay = std::filesystem::absolute(path);
  setting::WithName("--break", [&] { BreaksOf(settings); });
  CheckReplayable(path, ReplayOptionsOf(settings));

  Launcher launcher(program);
  const RunResult result = launcher.Run(settings);
  if (result.reported == kExitFailure) return kExitFailure;  // Work that is left out then says nothing new.
  if (result.signal == kDebuggerSignal && !settings.breaks.empty()) return result.ExitStatus();
  if (skip_status != 0 && result.reported == 0 && result.status == skip_status) return result.status;

  settings.report = result.report_folder;
  const ReplayVerdict verdict = JudgeReplay(path, ReplayOptionsOf(settings));
  for (const std::string& message : verdict.messages) Warn(message);
  return result.ExitStatus(verdict.passed ? kExitOk : kExitFinding);
}

int ReplayCommand(CommandLine& command) {
  SettingOptions options{setting::kReplay};
  command.Parse(options.AddTo({.details = Format("{}\n\nExample: cltape replay saxpy.cltape -- ./saxpy", kRulesHelp)}));

  Settings settings = options.Read();
  settings.replaying.record_command = CommandToRecordAgain(TraceReader(settings.replay), settings, options.program());
  return ReplayProgram(settings, options.program());
}

}  // namespace cltape::cli
