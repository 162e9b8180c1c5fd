// `replay` as a part of `tape`.
#pragma once

#include <memory>
#include <string>

#include "cli/commands/subcommand.h"

namespace cltape::cli {

struct ReplayInTest {
  std::string record_command;  // For messages, in place of `cltape record`.
  int skip_status = 0;         // A program that ends so, with no mismatch, may leave recorded work out. 0 for none.
};

// `test` is read when the subcommand runs.
std::unique_ptr<Subcommand> NewReplay(const ReplayInTest& test);

}  // namespace cltape::cli
