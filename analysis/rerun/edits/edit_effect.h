// What an edit of the kernels or their options has changed, against a rerun without it.
#pragma once

#include <string>
#include <vector>

#include "analysis/rerun/edits/result_changes.h"
#include "cltape/hazard.h"

namespace cltape {

// What one rerun found.
struct RerunOutcome {
  RerunReport report;
  bool simulated = false;
  std::vector<Hazard> hazards = {};

  // Those of a further run in the program's own order, if that was made. It is only if the first finds nothing.
  std::optional<std::vector<Hazard>> hazards_without_waits = {};
};

std::string DescribeEdit(const RerunOutcome& baseline, const RerunOutcome& edited, const ResultChanges& results);

}  // namespace cltape
