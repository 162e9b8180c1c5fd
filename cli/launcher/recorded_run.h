// A run of the program that leaves a trace, for `record` and `sim -o`.
#pragma once

#include <string>

#include "cli/launcher/launcher.h"

namespace cltape::cli {

// Runs the program into the trace of `settings`, and finishes that if there was a call. A trace that could not be
// written shows in `reported`.
RunResult RecordOnce(Launcher& launcher, Settings settings, Launcher::Output output);

struct RecordedRun {
  RunResult result;
  bool has_calls = false;  // The file now holds this run's calls, and nothing failed.
};

// RecordOnce() into the user's file, where an earlier trace is kept if this run comes to nothing. Throws
// FileError, before the program starts, if the file can't be written.
RecordedRun RecordInto(Launcher& launcher, Settings settings);

}  // namespace cltape::cli
