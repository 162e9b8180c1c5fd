// Compares the memory of a rerun with the recording, element by element.
#pragma once

#include <optional>

#include "analysis/rerun/rerun.h"
#include "analysis/rerun/rerun_memory.h"

namespace cltape::rerun {

struct Verdict {
  RerunFinding difference;  // Its count may be 0, and its error is set all the same.
  std::optional<RerunFinding> nan;
  std::optional<RerunFinding> recorded_nan;
  uint64_t tolerated = 0;
  uint64_t unwritten_bytes = 0;
  uint64_t ignored_bytes = 0;
};

Verdict Judge(const plan::Check& check, const Resources& resources, const RerunOptions& options);

}  // namespace cltape::rerun
