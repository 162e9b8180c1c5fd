#include "cli/launcher/varying_bytes.h"

#include <algorithm>

namespace cltape::cli {
namespace {

std::vector<Range> Union(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::offset);
  std::vector<Range> merged;
  for (const Range range : ranges) {
    if (merged.empty() || range.offset > merged.back().end()) {
      merged.push_back(range);
    } else {
      merged.back().size = std::max(merged.back().end(), range.end()) - merged.back().offset;
    }
  }
  return merged;
}

}  // namespace

void VaryingBytes::Add(const Unchecked& bytes) {
  const auto [place, is_new] = places_.try_emplace({bytes.process, bytes.call, bytes.purpose, bytes.slot}, bytes);
  std::vector<Range>& ranges = place->second.ranges;
  if (!is_new) ranges.insert(ranges.end(), bytes.ranges.begin(), bytes.ranges.end());
  ranges = Union(std::move(ranges));
}

std::vector<Unchecked> VaryingBytes::Merged() const {
  std::vector<Unchecked> merged;
  merged.reserve(places_.size());
  for (const auto& [key, place] : places_) merged.push_back(place);
  return merged;
}

uint64_t VaryingBytes::size() const {
  uint64_t size = 0;
  for (const auto& [key, place] : places_) {
    for (const Range range : place.ranges) size += range.size;
  }
  return size;
}

}  // namespace cltape::cli
