// At most one value for each byte, kept as runs: setting a range replaces what was there, and equal neighbours merge.
// With `bool` as the value it is a set. Each operation costs a logarithm, plus the runs that it meets.
#pragma once

#include <map>
#include <vector>

#include "base/bytes/ranges.h"

namespace cltape {

template <typename T>
class IntervalMap {
 public:
  struct Run {
    Range range;
    T value;
  };

  bool empty() const { return runs_.empty(); }

  // The parts of `range` that have a value.
  std::vector<Run> Within(Range range) const {
    std::vector<Run> found;
    for (auto run = runs_.upper_bound(range.offset); run != runs_.end(); ++run) {
      const Range part = Intersection(run->second.range, Clipped(range));
      if (part.empty()) break;
      found.push_back({part, run->second.value});
    }
    return found;
  }

  // The same without the values.
  Ranges Covered(Range range) const {
    Ranges found;
    for (const Run& run : Within(range)) Append(found, run.range);
    return found;
  }

  // Whether any byte of `range` has a value.
  bool Meets(Range range) const {
    const auto run = runs_.upper_bound(range.offset);
    return run != runs_.end() && !Intersection(run->second.range, Clipped(range)).empty();
  }

  void Erase(Range range) {
    range = Clipped(range);
    auto run = runs_.upper_bound(range.offset);
    while (!range.empty() && run != runs_.end() && run->second.range.offset < range.end()) {
      const auto [old, value] = run->second;
      run = runs_.erase(run);
      if (old.offset < range.offset) Insert({old.offset, range.offset - old.offset}, value);
      if (old.end() > range.end()) return Insert({range.end(), old.end() - range.end()}, value);
    }
  }

  void Set(Range range, T value) {
    range = Clipped(range);
    if (range.empty()) return;
    Erase(range);
    if (const auto left = runs_.find(range.offset); left != runs_.end() && left->second.value == value) {
      range = {left->second.range.offset, left->second.range.size + range.size};
      runs_.erase(left);
    }
    const auto right = runs_.upper_bound(range.end());
    if (right != runs_.end() && right->second.range.offset == range.end() && right->second.value == value) {
      range.size += right->second.range.size;
    }
    Insert(range, std::move(value));
  }

 private:
  // A damaged trace can name a range whose end wraps around.
  static Range Clipped(Range range) { return {range.offset, std::min(range.size, UINT64_MAX - range.offset)}; }

  void Insert(Range range, T value) { runs_.insert_or_assign(range.end(), Run{range, std::move(value)}); }

  std::map<uint64_t, Run> runs_;  // By their ends.
};

}  // namespace cltape
