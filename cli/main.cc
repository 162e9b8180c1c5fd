// The `cltape` command: runs a subcommand, and turns what it throws into a message and an exit status.
#include <cstdio>
#include <exception>
#include <iostream>
#include <memory>
#include <vector>

#include "cli/commands/subcommands.h"
#include "cli/launcher/hidden_drivers.h"
#include "cli/options/command_line.h"
#include "cli/output/progress_line.h"
#include "cltape/error.h"

namespace cltape::cli {
namespace {

// In the order of --help.
std::vector<std::unique_ptr<Subcommand>> AllSubcommands(const std::vector<std::string>& command_line) {
  std::vector<std::unique_ptr<Subcommand>> all;
  all.push_back(NewRecord());
  all.push_back(NewReplay());
  all.push_back(NewSim());
  all.push_back(NewRun());
  all.push_back(NewSweep());
  all.push_back(NewTape(command_line));
  all.push_back(NewCase());
  all.push_back(NewDump());
  all.push_back(NewStats());
  all.push_back(NewCheck());
  all.push_back(NewDiff());
  all.push_back(NewRerun());
  all.push_back(NewExport());
  all.push_back(NewExtract());
  all.push_back(NewImport());
  all.push_back(NewDevices());
  return all;
}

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
  const auto subcommands = AllSubcommands(command_line);
  Subcommand* chosen = ParseCommandLine(subcommands, {command_line.begin() + 1, command_line.end()});
  const int status = chosen != nullptr ? RunWithProgress(*chosen) : kExitOk;
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw FileError("cannot write to standard output");
  }
  return status;
}

int Fail(const std::exception& error, int status) {
  std::cout.flush();
  Warn(error.what());
  return status;
}

}  // namespace
}  // namespace cltape::cli

int main(int argc, char** argv) {
  namespace cli = cltape::cli;
  try {
    return cli::Run({argv, argv + argc});
  } catch (const cltape::IncompleteTraceError& error) {
    return cli::Fail(error, cltape::kExitFinding);
  } catch (const cltape::MismatchError& error) {
    return cli::Fail(error, cltape::kExitFinding);
  } catch (const std::exception& error) {
    return cli::Fail(error, cltape::kExitFailure);
  }
}
