// cltape run: a program on the real driver or the stub, under the chosen layers.
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/setting_options.h"
#include "cli/output/sarif_file.h"
#include "recorder/replay/verdict.h"

namespace cltape::cli {

int RunCommand(CommandLine& command) {
  SettingOptions options{setting::kRun};
  command.Parse(options.AddTo({.details = "Example: cltape run --stub --log -- ./saxpy"}));

  const Settings settings = options.Read();
  if (!settings.platforms_of.empty()) {
    if (settings.backend != BackendKind::kStub) throw Error("--platforms-of needs --stub");
    CheckReplayable(settings.platforms_of, {});
  }
  SarifFile sarif(settings.sarif);
  const RunResult result = Launcher(options.program()).Run(settings);
  sarif.Write(result.AllFindings(), options.program().front());
  // A fault that never struck has a warning of its own.
  const bool watched = settings.log || settings.leaks || !settings.max_version.empty();
  if (watched && !result.called) WarnOfNoCall("the options had no effect");
  return result.ExitStatus();
}

}  // namespace cltape::cli
