// The subcommands of `cltape`. Each is defined in the file of its name.
#pragma once

#include <memory>

#include "subcommand.h"

namespace cltape::cli {

std::unique_ptr<Subcommand> NewRun();
std::unique_ptr<Subcommand> MakeCheck();
std::unique_ptr<Subcommand> MakeDump();

}  // namespace cltape::cli
