// The words in which `diff` and `record --runs` tell of a comparison.
#pragma once

#include <string>

#include "cltape/comparison.h"

namespace cltape::cli {

// With no line break at the end.
std::string TextOf(const Difference& difference);

// "no differences", "25 differences: 24 in the program's input, 1 in the device's output (4 not listed)".
std::string Summary(const Comparison& comparison);

}  // namespace cltape::cli
