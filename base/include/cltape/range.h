// A run of bytes.
#pragma once

#include <algorithm>
#include <cstdint>

namespace cltape {

struct Range {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
  bool empty() const { return size == 0; }
  bool Contains(Range other) const {
    return other.offset >= offset && other.size <= size && other.offset - offset <= size - other.size;
  }
  bool operator==(const Range&) const = default;
};

// Empty if they have no byte in common.
inline Range Intersection(Range a, Range b) {
  const uint64_t begin = std::max(a.offset, b.offset);
  const uint64_t end = std::min(a.end(), b.end());
  return {begin, end > begin ? end - begin : 0};
}

}  // namespace cltape
