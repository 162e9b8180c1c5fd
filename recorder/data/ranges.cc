#include "recorder/data/ranges.h"

namespace cltape {

void Append(Ranges& ranges, Range range) {
  if (range.empty()) return;
  if (ranges.empty() || ranges.back().end() < range.offset) return ranges.push_back(range);
  ranges.back().size = std::max(ranges.back().end(), range.end()) - ranges.back().offset;
}

Ranges Normalized(Ranges ranges) {
  std::ranges::sort(ranges, {}, &Range::offset);
  Ranges merged;
  for (const Range range : ranges) Append(merged, range);
  return merged;
}

Ranges Subtract(const Ranges& from, const Ranges& what) {
  Ranges rest;
  auto first = what.begin();
  for (const Range range : from) {
    while (first != what.end() && first->end() <= range.offset) ++first;
    uint64_t at = range.offset;
    for (auto hole = first; hole != what.end() && hole->offset < range.end(); ++hole) {
      if (hole->offset > at) Append(rest, {at, hole->offset - at});
      at = std::max(at, hole->end());
    }
    if (at < range.end()) Append(rest, {at, range.end() - at});
  }
  return rest;
}

uint64_t TotalSize(const Ranges& ranges) {
  uint64_t total = 0;
  for (const Range range : ranges) total += range.size;
  return total;
}

Ranges Unpacked(const Ranges& packed, const Region& region) {
  Ranges ranges;
  for (const Range range : packed) {
    region.ForEachRun(Intersection(range, {0, region.size()}), [&](uint64_t offset, uint64_t, uint64_t size) {
      Append(ranges, {offset, size});
    });
  }
  return ranges;
}

Ranges Packed(Range range, const Region& region) {
  Ranges ranges;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    const Range part = Intersection(range, {offset, size});
    Append(ranges, {packed + part.offset - offset, part.size});
  });
  return ranges;
}

}  // namespace cltape
