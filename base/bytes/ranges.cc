#include "base/bytes/ranges.h"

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

}  // namespace cltape
