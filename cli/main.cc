// The `cltape` command: runs a subcommand, and turns what it throws into a message and an exit status.
#include <array>
#include <cstdio>
#include <exception>
#include <iostream>
#include <vector>

#include "cli/commands/subcommands.h"
#include "cli/launcher/program_environment.h"
#include "cli/options/command_line.h"
#include "cli/output/progress_line.h"
#include "cltape/error.h"

namespace cltape::cli {
namespace {

// Under a launcher, the terminal is the program's.
int RunWithProgress(Subcommand& subcommand) {
  const Usage usage = subcommand.Describe();
  if (usage.program != nullptr) return subcommand.Run();
  ProgressLine progress(usage.name);
  progress.RefreshInBackground();
  return subcommand.Run();
}

int Run(const std::vector<std::string>& command_line) {
  RestoreHiddenDrivers();
  // In the order of --help.
  const std::array subcommands = {
      NewRecord(), NewReplay(), NewSim(),  NewRun(),   NewSweep(),  NewTape(command_line), NewCase(),   NewDump(),
      NewStats(),  NewCheck(),  NewDiff(), NewRerun(), NewExport(), NewExtract(),          NewImport(), NewDevices()};
  Subcommand* chosen = ParseCommandLine(subcommands, {command_line.begin() + 1, command_line.end()});
  const int status = chosen != nullptr ? RunWithProgress(*chosen) : kExitOk;
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw FileError("cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace cltape::cli

int main(int argc, char** argv) {
  try {
    return cltape::cli::Run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::cout.flush();
    cltape::Warn(error.what());
    return cltape::StatusFor(error);
  }
}
