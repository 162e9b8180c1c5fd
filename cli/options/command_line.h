// Parses the command line. CLI11 is slow to compile, so only this file's source sees it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/commands/subcommand.h"

namespace cltape::cli {

// Returns the chosen subcommand with its options filled in, or null after printing the help or the version.
// `words` lacks the command's own name. Throws Error for wrong usage.
Subcommand* ParseCommandLine(std::span<const std::unique_ptr<Subcommand>> subcommands, std::vector<std::string> words);

}  // namespace cltape::cli
