// Values by the ranges of bytes that they concern, where ranges may overlap and each keeps its identity. An IntervalMap
// would have to cut every earlier range at each new one.
#pragma once

#include <bit>
#include <map>

#include "cltape/range.h"

namespace cltape {

template <typename T>
class RangeIndex {
 public:
  bool empty() const { return classes_.empty(); }

  void Add(Range range, T value) {
    if (!range.empty()) classes_[std::bit_width(range.size)].emplace(range.offset, Item{range.size, std::move(value)});
  }

  void Remove(Range range, const T& value) {
    const auto sized = classes_.find(std::bit_width(range.size));
    if (sized == classes_.end()) return;
    auto& items = sized->second;
    // From both ends: of many entries at one place, the oldest or the newest goes first.
    for (auto begin = items.lower_bound(range.offset), end = items.upper_bound(range.offset); begin != end;) {
      const auto item = begin->second.value == value ? begin : --end;
      if (item->second.value == value) {
        items.erase(item);
        break;
      }
      if (begin != end) ++begin;
    }
    if (sized->second.empty()) classes_.erase(sized);
  }

  // Calls visit(range, value) for each entry that has a byte in `range`, and removes those for which it returns true.
  template <typename Visit>
  void Scan(Range range, Visit visit) {
    for (auto sized = classes_.begin(); sized != classes_.end();) {
      auto& items = sized->second;
      const uint64_t reach = ~uint64_t{0} >> (64 - sized->first);
      auto item = items.lower_bound(range.offset - std::min(reach, range.offset));
      while (item != items.end() && item->first < range.end()) {
        const Range own = {item->first, item->second.size};
        item = own.end() > range.offset && visit(own, item->second.value) ? items.erase(item) : std::next(item);
      }
      sized = items.empty() ? classes_.erase(sized) : std::next(sized);
    }
  }

  template <typename Visit>
  void ScanAll(Visit visit) {
    Scan({0, ~uint64_t{0}}, visit);
  }

 private:
  struct Item {
    uint64_t size;
    T value;
  };

  // By the power of two of their size, which bounds how far before a range an overlapping one can start.
  std::map<int, std::multimap<uint64_t, Item>> classes_;
};

inline Range AddressRange(const void* begin, uint64_t size) { return {reinterpret_cast<uintptr_t>(begin), size}; }

}  // namespace cltape
