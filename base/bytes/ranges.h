// A set of bytes as a plain list: ranges in order that don't touch. It is what traces store and reports print, and
// each operation is one pass. A set that is changed piece by piece is an IntervalMap.
#pragma once

#include <vector>

#include "cltape/range.h"

namespace cltape {

using Ranges = std::vector<Range>;

// `range` must not start before the last one.
void Append(Ranges& ranges, Range range);

// Sorts and merges any ranges.
Ranges Normalized(Ranges ranges);

Ranges Subtract(const Ranges& from, const Ranges& what);
uint64_t TotalSize(const Ranges& ranges);

}  // namespace cltape
