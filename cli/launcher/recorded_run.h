// A run of the program that leaves a trace, for `record` and `sim -o`.
#pragma once

#include <functional>
#include <string>

#include "cli/launcher/launcher.h"

namespace cltape::cli {

// Runs the program into the trace of `settings`, and finishes that if there was a call. A trace that could not be
// written shows in `reported`.
RunResult RecordOnce(Launcher& launcher, Settings settings, Launcher::Output output);

struct RecordedRun {
  RunResult result;  // With kExitFinding reported if the program succeeded, but the file doesn't hold all of its run.
  int status = 0;    // The launcher's own.
};

// More work on the trace of a run that made calls and reported nothing, before that replaces an earlier one. Returns
// the launcher's status.
using AfterRecording = std::function<int(const std::string& trace, const RunResult& result)>;

// RecordOnce() into the user's file, where an earlier trace is replaced only if the status is 0. Throws FileError,
// before the program starts, if the file can't be written or is no trace.
RecordedRun RecordInto(Launcher& launcher, Settings settings, const AfterRecording& after = {});

}  // namespace cltape::cli
