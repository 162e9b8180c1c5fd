// The subcommands of `cltape`. Each is defined in the file of its name, and has a row in main.cc.
#pragma once

#include <string>
#include <vector>

#include "cli/launcher/recorded_run.h"
#include "cli/options/command_line.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

int CaseCommand(CommandLine& command);
int CheckCommand(CommandLine& command);
int DevicesCommand(CommandLine& command);
int DiffCommand(CommandLine& command);
int DumpCommand(CommandLine& command);
int ExportCommand(CommandLine& command);
int ExtractCommand(CommandLine& command);
int ImportCommand(CommandLine& command);
int RecordCommand(CommandLine& command);
int ReplayCommand(CommandLine& command);
int RerunCommand(CommandLine& command);
int RunCommand(CommandLine& command);
int SimCommand(CommandLine& command);
int StatsCommand(CommandLine& command);
int SweepCommand(CommandLine& command);
int TapeCommand(CommandLine& command);

// The work of `record` and of `replay`, which `tape` does too. See ReplayOnce() for `skip_status`.
RecordedRun RecordProgram(const Settings& settings, const std::vector<std::string>& program);
int ReplayProgram(const Settings& settings, const std::vector<std::string>& program, int skip_status = 0);

}  // namespace cltape::cli
