// A size or a position in one to three dimensions.
//
//   queue.Launch(kernel, {width, height}, {8, 8});
#pragma once

#include <array>
#include <cstddef>

namespace cltape {

// Coordinates that are left out are 0.
using Coordinates = std::array<size_t, 3>;

class Extent {
 public:
  Extent() = default;
  Extent(size_t x) : sizes_{x, 1, 1}, dimensions_(1) {}
  Extent(size_t x, size_t y) : sizes_{x, y, 1}, dimensions_(2) {}
  Extent(size_t x, size_t y, size_t z) : sizes_{x, y, z}, dimensions_(3) {}

  unsigned dimensions() const { return dimensions_; }

  // A size past the last dimension is 1.
  const std::array<size_t, 3>& sizes() const { return sizes_; }

 private:
  std::array<size_t, 3> sizes_{1, 1, 1};
  unsigned dimensions_ = 0;
};

}  // namespace cltape
