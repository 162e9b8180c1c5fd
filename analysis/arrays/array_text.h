// An array as text, with a line for each element.
//
//   # values of buffer#2 after call 13, argument 2 "y" of kernel "saxpy": 8 float
//   [0]  10
#pragma once

#include <ostream>
#include <string_view>

#include "analysis/arrays/traced_array.h"

namespace cltape {

inline constexpr std::string_view kValuesOpening = "# values of ";

// An element that the trace doesn't show is a question mark.
void WriteValues(const TracedArray& array, std::ostream& out);

// Only the elements that differ, with both values.
void WriteDifferences(const TracedArray& array, const ArrayComparison& comparison, std::ostream& out);

// "32 of 256 elements differ"
std::string DifferenceCountText(uint64_t differing, const TracedArray& array);

}  // namespace cltape
