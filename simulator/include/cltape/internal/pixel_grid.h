// The pixels of an image argument, addressed and converted as in OpenCL C.
#pragma once

#include <array>
#include <cstdint>

#include "cltape/internal/color.h"
#include "cltape/internal/launch.h"

namespace cltape::sim {

using internal::Color;
using internal::ColorKind;

// All of it throws Error for what OpenCL C leaves undefined.
struct PixelGrid {
  // A `pixel_size` of 0 suits any format.
  PixelGrid(const Launch& launch, size_t argument, size_t pixel_size);

  char* At(int64_t x, int64_t y, int64_t z) const {
    const Triple at = {static_cast<uint64_t>(x), static_cast<uint64_t>(y), static_cast<uint64_t>(z)};
    if (at[0] >= extent[0] || at[1] >= extent[1] || at[2] >= extent[2]) ThrowOutside(x, y, z);
    return data + at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2];
  }
  [[noreturn]] void ThrowOutside(int64_t x, int64_t y, int64_t z) const;

  Color Sample(ColorKind kind, const SamplerSettings& sampler, const std::array<double, 3>& at) const;
  void Store(ColorKind kind, const Color& color, char* pixel) const;

  size_t argument;
  const ImageLayout* layout;
  char* data;
  Triple extent;
  Triple stride;
  unsigned axes = 1;        // Those that a sampler applies to.
  unsigned layer_axis = 0;  // Of an array, and otherwise 0.
};

}  // namespace cltape::sim
