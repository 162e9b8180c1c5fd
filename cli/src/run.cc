// cltape run: a program on the real driver or the stub, under the chosen layers.
#include "launch_options.h"
#include "launcher.h"
#include "subcommands.h"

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
    return Launcher(launch_.program()).Run(settings).ExitStatus();
  }

 private:
  LaunchOptions launch_;
};

}  // namespace

std::unique_ptr<Subcommand> NewRun() { return std::make_unique<RunCommand>(); }

}  // namespace cltape::cli
