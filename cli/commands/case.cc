// cltape case: lists the cases of a test program, or runs one, so that each can have a process of its own.
#include <iostream>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/test_framework.h"
#include "cltape/error.h"

namespace cltape::cli {
namespace {

class CaseCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return {.name = "case",
            .summary = "List the cases of a test program, or run one of them",
            .details =
                "The status is 0 only if the case ran and passed, and 77 if a GoogleTest case skipped itself.\n\n"
                "Example: cltape sim -- cltape case --framework catch2 --name 'blurs an edge' -- ./tests",
            .options = {{.names = "--framework",
                         .value = "gtest|catch2|boost",
                         .target = &framework_,
                         .help = "What the program is written with",
                         .required = true},
                        {.names = "--list", .target = &list_, .help = "Print the cases, one to a line"},
                        {.names = "--name", .value = "CASE", .target = &name_, .help = "Run this case"}},
            .program = &program_};
  }

  int Run() override {
    if (list_ != name_.empty()) throw Error("give either --list or --name (see 'cltape case --help')");
    const std::unique_ptr<TestFramework> framework = TestFramework::Named(framework_);
    const TestProgram program(program_);
    if (!list_) return framework->RunCase(program, name_);

    const std::vector<std::string> cases = framework->ListCases(program);
    if (cases.empty()) throw Error(Format("{} lists no {} case", ShellQuote(program_.front()), framework_));
    for (const std::string& name : cases) std::cout << name << '\n';
    return kExitOk;
  }

 private:
  std::string framework_;
  bool list_ = false;
  std::string name_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Subcommand> NewCase() { return std::make_unique<CaseCommand>(); }

}  // namespace cltape::cli
