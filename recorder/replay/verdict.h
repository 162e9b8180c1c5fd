// The checks that `cltape replay` makes before it starts a program, and after all its processes have ended.
#pragma once

#include <string>
#include <vector>

#include "cltape/replayer.h"

namespace cltape {

// Before it starts the program: throws what a Replayer's constructor would.
void CheckReplayable(const std::string& path, const ReplayOptions& options);

struct ReplayVerdict {
  bool passed = true;
  std::vector<std::string> messages;  // Without those that went to on_mismatch.
};

// Once the program has ended: did its processes, between them, do all the recorded work? Throws FileError if a replay
// can't tell.
ReplayVerdict JudgeReplay(const std::string& path, const ReplayOptions& options);

}  // namespace cltape
