// cltape replay: answers a program from a trace, and judges whether it did what was recorded.
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/replayed_run.h"
#include "cli/options/setting_options.h"
#include "cli/output/sarif_file.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {

int ReplayProgram(const Settings& settings, const std::vector<std::string>& program, int skip_status) {
  SarifFile sarif(settings.sarif);
  Launcher launcher(program);
  const RunResult result = ReplayOnce(launcher, settings, Launcher::Output::kShown, skip_status);
  sarif.Write(result.AllFindings(), program.front());
  return result.ExitStatus();
}

int ReplayCommand(CommandLine& command) {
  SettingOptions options{setting::kReplay};
  command.Parse(options.AddTo({.details = Format("{}\n\nExample: cltape replay saxpy.cltape -- ./saxpy", kRulesHelp)}));

  Settings settings = options.Read();
  settings.replaying.record_command = CommandToRecordAgain(TraceReader(settings.replay), settings, options.program());
  return ReplayProgram(settings, options.program());
}

}  // namespace cltape::cli
