// Judges edited kernels with no GPU. A recording of a replay has the new code beside the device's old results, so its
// rerun on the simulator shows whether the edit changes any.
#pragma once

#include <string>
#include <vector>

#include "analysis/rerun/rerun.h"

namespace cltape {

struct EditedKernels {
  std::string recorded;  // The trace that was replayed.
  std::string replayed;  // The recording of that replay.
  std::vector<std::string> ignore;
  Tolerance tolerance;
  std::string record_command;
};

// Returns a remark if the code has changed and all results agree, and nothing if it has not changed. Throws
// MismatchError for another result or a new hazard, and Error if the simulator can't tell.
std::string JudgeEditedKernels(const EditedKernels& edit);

}  // namespace cltape
