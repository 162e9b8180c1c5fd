// cltape run: a program on the real driver or the stub, under the chosen layers.
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/options/launch_options.h"

namespace cltape::cli {
namespace {

class RunCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return launch_.AddTo({.name = "run",
                          .summary = "Run a program on the real driver or the stub",
                          .details = "Example: cltape run --stub --log -- ./saxpy",
                          .options = {launch_.StubOption()}});
  }

  int Run() override {
    const Settings settings = launch_.ToSettings();
    const RunResult result = Launcher(launch_.program()).Run(settings);
    // A fault that never struck has a warning of its own.
    const bool watched = settings.log || settings.leaks || !settings.max_version.empty();
    if (watched && !result.called) WarnOfNoCall("the options had no effect");
    return result.ExitStatus();
  }

 private:
  LaunchOptions launch_;
};

}  // namespace

std::unique_ptr<Subcommand> NewRun() { return std::make_unique<RunCommand>(); }

}  // namespace cltape::cli
