// A run of the program from a trace, and the verdict on it.
#pragma once

#include "cli/launcher/launcher.h"

namespace cltape::cli {

// What only the end shows is among the result's findings, and in its status. A program that ends with `skip_status`,
// and with no mismatch, may leave recorded work out; 0 is for none. Throws Error if the trace can't be replayed.
RunResult ReplayOnce(Launcher& launcher, Settings settings, Launcher::Output output, int skip_status = 0);

}  // namespace cltape::cli
