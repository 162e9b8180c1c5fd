// --break, as replay and sim take it.
#pragma once

#include <string>
#include <vector>

#include "cli/commands/subcommand.h"

namespace cltape::cli {

// `finding` is "mismatch" or "hazard".
inline Option BreakOption(const std::string& finding, std::vector<std::string>& places) {
  return {.names = "--break",
          .value = "N|" + finding,
          .target = &places,
          .help = "Raise SIGTRAP at call N, or at the first " + finding + ", as in: --break " + finding +
                  " -- gdb --args PROGRAM"};
}

}  // namespace cltape::cli
