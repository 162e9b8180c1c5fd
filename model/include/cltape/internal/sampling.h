// Which pixels a read of an image takes, after "Addressing and Filter Modes" and "Selecting an Image From an Image
// Array" of OpenCL C.
#pragma once

#include <array>
#include <cstdint>

#include "cltape/internal/color.h"
#include "cltape/internal/region.h"

namespace cltape::internal {

struct SamplerSettings {
  bool normalized = true;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

// What makes a read undefined, or null.
const char* SampleFault(ColorKind kind, const SamplerSettings& sampler, const std::array<double, 3>& at);

using PixelIndex = std::array<int64_t, 3>;

struct PixelAxes {
  struct Tap {
    PixelIndex pixel;  // It may be outside the image.
    double weight;
  };

  // The layout's pitches are not 0.
  explicit PixelAxes(const ImageLayout& layout);

  bool Has(const PixelIndex& pixel) const {
    return static_cast<uint64_t>(pixel[0]) < extent[0] && static_cast<uint64_t>(pixel[1]) < extent[1] &&
           static_cast<uint64_t>(pixel[2]) < extent[2];
  }
  uint64_t OffsetOf(const PixelIndex& pixel) const {
    return pixel[0] * stride[0] + pixel[1] * stride[1] + pixel[2] * stride[2];
  }

  // Fills in those that have a weight, and returns how many they are. The read has no SampleFault().
  size_t Taps(const SamplerSettings& sampler, const std::array<double, 3>& at, std::array<Tap, 8>& taps) const;

  Triple extent;
  Triple stride;
  unsigned axes = 1;        // Those that a sampler applies to.
  unsigned layer_axis = 0;  // Of an array, and otherwise 0.
};

}  // namespace cltape::internal
