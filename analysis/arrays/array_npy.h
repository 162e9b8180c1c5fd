// An array in version 1.0 of NumPy's .npy format.
#pragma once

#include <ostream>
#include <string_view>

#include "analysis/arrays/traced_array.h"

namespace cltape {

inline constexpr std::string_view kNpyOpening = "\x93NUMPY";

// The components of a vector or a pixel are the last axis, without padding. Normalized pixels stay integers.
void WriteNpy(const TracedArray& array, std::ostream& out);

}  // namespace cltape
