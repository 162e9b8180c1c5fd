// Sets of bytes, as ranges in order that don't touch.
#pragma once

#include <vector>

#include "cltape/internal/region.h"

namespace cltape {

using Ranges = std::vector<Range>;

// `range` must not start before the last one.
void Append(Ranges& ranges, Range range);

// Sorts and merges any ranges.
Ranges Normalized(Ranges ranges);

Ranges Subtract(const Ranges& from, const Ranges& what);
uint64_t TotalSize(const Ranges& ranges);

// Packed bytes of a region as bytes of its memory, and back.
Ranges Unpacked(const Ranges& packed, const Region& region);
Ranges Packed(Range range, const Region& region);

}  // namespace cltape
