#include "cltape/internal/sampling.h"

#include <algorithm>
#include <cmath>

namespace cltape::internal {
namespace {

// The two pixels that a sample lies between along one axis.
struct SampleTaps {
  std::array<int64_t, 2> index = {};
  double second_weight = 0;
};

bool WrapsAround(const SamplerSettings& sampler) {
  return sampler.addressing == CL_ADDRESS_REPEAT || sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT;
}

SampleTaps TapsOf(const SamplerSettings& sampler, double coordinate, int64_t size) {
  // A device scales in single precision, which decides the pixel when a coordinate is on its edge.
  auto s = static_cast<float>(coordinate);
  if (sampler.addressing == CL_ADDRESS_REPEAT) s -= std::floor(s);
  if (sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT) s = std::fabs(s - 2 * std::rint(s / 2));
  const bool linear = sampler.filter == CL_FILTER_LINEAR;
  constexpr double kFar = 1e15;
  const double u =
      std::clamp(sampler.normalized ? s * static_cast<float>(size) : coordinate, -kFar, kFar) - (linear ? 0.5 : 0);

  const auto first = static_cast<int64_t>(std::floor(u));
  SampleTaps taps = {{first, first + 1}, linear ? u - std::floor(u) : 0};
  for (int64_t& index : taps.index) {
    if (sampler.addressing == CL_ADDRESS_REPEAT) {
      index = (index + size) % size;
    } else if (sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT || sampler.addressing == CL_ADDRESS_CLAMP_TO_EDGE) {
      index = std::clamp<int64_t>(index, 0, size - 1);
    }
  }
  return taps;
}

}  // namespace

const char* SampleFault(ColorKind kind, const SamplerSettings& sampler, const std::array<double, 3>& at) {
  if (!std::isfinite(static_cast<float>(at[0] + at[1] + at[2]))) return "at a coordinate that is not finite";
  if (WrapsAround(sampler) && !sampler.normalized) return "with a sampler that repeats, but is not normalized";
  if (kind != ColorKind::kFloat && sampler.filter == CL_FILTER_LINEAR) return "as integers with a linear filter";
  return nullptr;
}

PixelAxes::PixelAxes(const ImageLayout& layout)
    : extent(layout.Extent()), stride{layout.pixel_size, layout.row_pitch, layout.slice_pitch} {
  if (layout.type == CL_MEM_OBJECT_IMAGE2D || layout.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) axes = 2;
  if (layout.type == CL_MEM_OBJECT_IMAGE3D) axes = 3;
  if (layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY || layout.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {
    layer_axis = axes;
    stride[layer_axis] = layout.slice_pitch;
  }
}

size_t PixelAxes::Taps(const SamplerSettings& sampler, const std::array<double, 3>& at,
                       std::array<Tap, 8>& taps) const {
  std::array<SampleTaps, 3> along = {};
  for (unsigned axis = 0; axis < axes; ++axis) along[axis] = TapsOf(sampler, at[axis], extent[axis]);
  if (layer_axis != 0) {
    along[layer_axis].index[0] = std::llrint(std::clamp<double>(at[layer_axis], 0, extent[layer_axis] - 1));
  }
  size_t count = 0;
  for (unsigned corner = 0; corner < (sampler.filter == CL_FILTER_LINEAR ? 1U << axes : 1); ++corner) {
    Tap& tap = taps[count];
    tap.weight = 1;
    for (unsigned axis = 0; axis < along.size(); ++axis) {
      const unsigned side = corner >> axis & 1;
      tap.pixel[axis] = along[axis].index[side];
      tap.weight *= side == 1 ? along[axis].second_weight : 1 - along[axis].second_weight;
    }
    if (tap.weight != 0) ++count;
  }
  return count;
}

}  // namespace cltape::internal
