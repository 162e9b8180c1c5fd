// Between the packed bytes of a region, whose rows follow each other, and the same bytes where they lie in memory.
#pragma once

#include "base/bytes/ranges.h"
#include "cltape/internal/region.h"

namespace cltape {

// Both leave out what is not in the region.
Ranges Unpacked(const Ranges& packed, const Region& region);
Ranges Packed(const Ranges& ranges, const Region& region);

// All bytes of the region, in memory.
inline Ranges Unpacked(const Region& region) { return Unpacked({{0, region.size()}}, region); }

}  // namespace cltape
