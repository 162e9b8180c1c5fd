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
  uint64_t ignored_bytes = 0;

  // Elements that this run did not write: how many bytes of them are differences, and the others.
  uint64_t missing_bytes = 0;
  Ranges unwritten;
  uint64_t undecided_bytes = 0;  // These two are as in RerunReport.
  bool mark_recorded = false;
};

// `sought` is this check's part of RerunOptions::sought, if there is that.
Verdict Judge(const plan::Check& check, const Resources& resources, const RerunOptions& options, const Ranges* sought);

// call 13, kernel "saxpy", argument 2 "y" (buffer#2)
std::string PlaceText(const RerunReport& report, const RerunFinding& finding);

// 2 of 8 float elements, first at element 6
std::string ElementsText(const RerunFinding& finding);

}  // namespace cltape::rerun
