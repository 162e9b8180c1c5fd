// The work of `record` and of `replay`, which `tape` does too. Both return the exit status.
#pragma once

#include <string>
#include <vector>

#include "dropin/launch/settings.h"

namespace cltape::cli {

int RecordProgram(const Settings& settings, const std::vector<std::string>& program);

// A program that ends with `skip_status`, and with no mismatch, may leave recorded work out. 0 for none.
int ReplayProgram(Settings settings, const std::vector<std::string>& program, int skip_status = 0);

}  // namespace cltape::cli
