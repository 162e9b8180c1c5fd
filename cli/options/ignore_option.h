// --ignore, as `replay` and `diff` take it.
#pragma once

#include <string>
#include <vector>

#include "cli/commands/subcommand.h"

namespace cltape::cli {

inline constexpr const char* kRulesHelp =
    "Rules:\n"
    "  arg:KERNEL:INDEX[:FIRST-LAST]  a kernel argument, or these of its bytes\n"
    "  data:OBJECT[:FIRST-LAST]       what is uploaded to an object such as buffer#3, or these of its bytes\n"
    "  data                           all uploads\n"
    "  source                         kernel source\n"
    "  options                        build options";

inline Option IgnoreOption(std::vector<std::string>& rules) {
  return {.names = "--ignore", .value = "RULE", .target = &rules, .help = "Leave this unchecked; can be repeated"};
}

}  // namespace cltape::cli
