// The `cltape` command: runs a subcommand, and turns what it throws into a message and an exit status.
#include <cstdio>
#include <exception>
#include <iostream>
#include <vector>

#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/program_environment.h"
#include "cli/options/command_line.h"
#include "cltape/error.h"

namespace cltape::cli {
namespace {

// In the order of --help.
constexpr Subcommand kSubcommands[] = {
    {"record", "Run a program on the real driver, and write a trace", RecordCommand},
    {"replay", "Answer a program from a trace, with no driver, and check that it does the same", ReplayCommand},
    {"sim", "Run a program on a simulated GPU, and report the bugs that a CPU driver hides", SimCommand},
    {"run", "Run a program on the real driver or the stub", RunCommand},
    {"sweep", "Run a program once for each call that can fail, and report how it copes", SweepCommand},
    {"tape", "Run a test from its trace, or record that if CLTAPE_MODE is record", TapeCommand},
    {"case", "List the cases of a test program, or run one of them", CaseCommand},
    {"dump", "Print the calls in a trace", DumpCommand},
    {"stats", "Sum up a trace: time and count for each kernel and function, bytes moved, peak memory", StatsCommand},
    {"check", "Tell whether a trace is complete, cut short or damaged", CheckCommand},
    {"diff", "Compare two traces by the rules of replay", DiffCommand},
    {"rerun", "Run a trace's calls on a device, without the program, and compare what comes back", RerunCommand},
    {"export", "Write a trace, or a part of it, in another form", ExportCommand},
    {"extract", "Write the smallest trace that still runs one call with the same inputs", ExtractCommand},
    {"import", "Make a trace from the text that 'export --to text' wrote", ImportCommand},
    {"devices", "List the simulator's profiles and the machine's real devices", DevicesCommand},
};

int Run(const std::vector<std::string>& words) {
  RestoreHiddenDrivers();
  const int status = RunSubcommand(kSubcommands, words);
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw FileError("cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace cltape::cli

int main(int argc, char** argv) {
  int status = 0;
  try {
    status = cltape::cli::Run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::cout.flush();
    cltape::Warn(error.what());
    status = cltape::StatusFor(error);
  }
  if (argc > 1) cltape::cli::TellOuterLauncher(argv[1], status);
  return status;
}
