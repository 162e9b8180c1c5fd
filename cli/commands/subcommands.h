// The subcommands of `cltape`. Each is defined in the file of its name.
#pragma once

#include <memory>

#include "cli/commands/subcommand.h"

namespace cltape::cli {

std::unique_ptr<Subcommand> NewCase();
std::unique_ptr<Subcommand> NewCheck();
std::unique_ptr<Subcommand> NewDevices();
std::unique_ptr<Subcommand> NewDiff();
std::unique_ptr<Subcommand> NewDump();
std::unique_ptr<Subcommand> NewExport();
std::unique_ptr<Subcommand> NewExtract();
std::unique_ptr<Subcommand> NewImport();
std::unique_ptr<Subcommand> NewRecord();
std::unique_ptr<Subcommand> NewReplay();
std::unique_ptr<Subcommand> NewRerun();
std::unique_ptr<Subcommand> NewRun();
std::unique_ptr<Subcommand> NewSim();
std::unique_ptr<Subcommand> NewStats();
std::unique_ptr<Subcommand> NewSweep();
std::unique_ptr<Subcommand> NewTape(const std::vector<std::string>& command_line);

}  // namespace cltape::cli
