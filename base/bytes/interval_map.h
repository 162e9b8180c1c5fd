// A value for some of the bytes of a storage, kept as runs.
#pragma once

#include <map>
#include <vector>

#include "cltape/range.h"

namespace cltape::sim {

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
      const Range part = Intersection(run->second.range, range);
      if (part.empty()) break;
      found.push_back({part, run->second.value});
    }
    return found;
  }

  void Erase(Range range) {
    auto run = runs_.upper_bound(range.offset);
    while (!range.empty() && run != runs_.end() && run->second.range.offset < range.end()) {
      const auto [old, value] = run->second;
      run = runs_.erase(run);
      if (old.offset < range.offset) Insert({old.offset, range.offset - old.offset}, value);
      if (old.end() > range.end()) return Insert({range.end(), old.end() - range.end()}, value);
    }
  }

  void Set(Range range, T value) {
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
    Insert(range, value);
  }

 private:
  void Insert(Range range, T value) { runs_.insert_or_assign(range.end(), Run{range, value}); }

  std::map<uint64_t, Run> runs_;  // By their ends.
};

}  // namespace cltape::sim
