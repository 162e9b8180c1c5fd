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
struct PixelGrid : internal::PixelAxes {
  // A `pixel_size` of 0 suits any format.
  PixelGrid(const Launch& launch, size_t argument, size_t pixel_size);

  char* At(int64_t x, int64_t y, int64_t z) const {
    if (!Has({x, y, z})) ThrowOutside(x, y, z);
    return data + OffsetOf({x, y, z});
  }
  [[noreturn]] void ThrowOutside(int64_t x, int64_t y, int64_t z) const;

  Color Sample(ColorKind kind, const SamplerSettings& sampler, const std::array<double, 3>& at) const;
  void Store(ColorKind kind, const Color& color, char* pixel) const;

  size_t argument;
  const ImageLayout* layout;
  char* data;
};

}  // namespace cltape::sim
