// cltape run: a program on the real driver or the stub, under the chosen layers.
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/setting_options.h"

namespace cltape::cli {
namespace {

class RunCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return options_.AddTo({.name = "run",
                           .summary = "Run a program on the real driver or the stub",
                           .details = "Example: cltape run --stub --log -- ./saxpy"});
  }

  int Run() override {
    const Settings settings = options_.Read();
    const RunResult result = Launcher(options_.program()).Run(settings);
    // A fault that never struck has a warning of its own.
    const bool watched = settings.log || settings.leaks || !settings.max_version.empty();
    if (watched && !result.called) WarnOfNoCall("the options had no effect");
    return result.ExitStatus();
  }

 private:
  SettingOptions options_{setting::kRun};
};

}  // namespace

std::unique_ptr<Subcommand> NewRun() { return std::make_unique<RunCommand>(); }

}  // namespace cltape::cli
