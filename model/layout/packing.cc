#include "model/layout/packing.h"

namespace cltape {

Ranges Unpacked(const Ranges& packed, const Region& region) {
  Ranges ranges;
  for (const Range range : packed) {
    region.ForEachRun(Intersection(range, {0, region.size()}), [&](uint64_t offset, uint64_t, uint64_t size) {
      Append(ranges, {offset, size});
    });
  }
  return ranges;
}

Ranges Packed(const Ranges& ranges, const Region& region) {
  Ranges packed;
  if (ranges.empty()) return packed;
  auto first = ranges.begin();
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t at, uint64_t size) {
    while (first != ranges.end() && first->end() <= offset) ++first;
    for (auto range = first; range != ranges.end() && range->offset < offset + size; ++range) {
      const Range part = Intersection(*range, {offset, size});
      Append(packed, {at + part.offset - offset, part.size});
    }
  });
  return packed;
}

}  // namespace cltape
