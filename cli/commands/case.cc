// cltape case: lists the cases of a test program, or runs one, so that each can have a process of its own.
#include <iostream>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/test_program.h"
#include "cltape/error.h"

namespace cltape::cli {

int CaseCommand(CommandLine& command) {
  std::string framework_name;
  bool list = false;
  std::string name;
  std::vector<std::string> words;
  command.Parse({.details =
                     "The status is 0 only if the case ran and passed, and 77 if a GoogleTest case skipped itself.\n\n"
                     "Example: cltape sim -- cltape case --framework catch2 --name 'blurs an edge' -- ./tests",
                 .options = {{"--framework", "gtest|catch2|boost", &framework_name, "What the program is written with",
                              kRequired},
                             {"--list", "", &list, "Print the cases, one to a line"},
                             {"--name", "CASE", &name, "Run this case"}},
                 .program = &words});

  if (list != name.empty()) throw Error("give either --list or --name (see 'cltape case --help')");
  const TestFramework& framework = TestFrameworkNamed(framework_name);
  const TestProgram program(words);
  if (!list) return framework.run_case(program, name);

  const std::vector<std::string> cases = framework.list_cases(program);
  if (cases.empty()) throw Error(Format("{} lists no {} case", ShellQuote(words.front()), framework_name));
  for (const std::string& listed : cases) std::cout << listed << '\n';
  return kExitOk;
}

}  // namespace cltape::cli
