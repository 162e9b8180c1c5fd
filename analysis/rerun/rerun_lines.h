// Compares what kernels printed in two runs. Work-items print in any order, so the lines' order doesn't count.
#pragma once

#include <string_view>

#include "analysis/rerun/rerun.h"
#include "analysis/rerun/rerun_formats.h"

namespace cltape::rerun {

// With `cut_short`, the recorded text may lack lines.
PrintedLines CompareLines(std::string_view recorded, std::string_view now, const Formats& formats, Tolerance tolerance,
                          bool cut_short = false);

}  // namespace cltape::rerun
