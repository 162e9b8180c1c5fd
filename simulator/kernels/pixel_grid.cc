// Follows "Addressing and Filter Modes" and "Selecting an Image From an Image Array" of OpenCL C.
#include "cltape/internal/pixel_grid.h"

#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/error.h"
#include "model/layout/pixel_format.h"

namespace cltape::sim {
namespace {

// The two pixels that a sample lies between along one axis.
struct SampleTaps {
  std::array<int64_t, 2> index = {};
  double second_weight = 0;
};

bool WrapsAround(const SamplerSettings& sampler) {
  return sampler.addressing == CL_ADDRESS_REPEAT || sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT;
}

// Throws Error if the image functions of `kind` are not for the image's format.
PixelFormat FormatFor(const PixelGrid& grid, ColorKind kind) {
  const PixelFormat format(grid.layout->format);
  if (format.convertible() && format.kind == kind) return format;
  constexpr std::array<std::string_view, 3> kNames = {"Float", "Int", "Uint"};
  throw Error(Format("argument {} is an image of {} and {}; {}", grid.argument,
                     EnumName(EnumGroup::kChannelOrder, grid.layout->format.image_channel_order),
                     EnumName(EnumGroup::kChannelType, grid.layout->format.image_channel_data_type),
                     format.convertible()
                         ? Format("use Read{0}() and Write{0}()", kNames.at(static_cast<size_t>(format.kind)))
                         : "cltape can't convert that, so use its pixels as they are stored"));
}

// What makes a read undefined, or null.
const char* SampleFault(ColorKind kind, const SamplerSettings& sampler, const std::array<double, 3>& at) {
  if (!std::isfinite(static_cast<float>(at[0] + at[1] + at[2]))) return "at a coordinate that is not finite";
  if (WrapsAround(sampler) && !sampler.normalized) return "with a sampler that repeats, but is not normalized";
  if (kind != ColorKind::kFloat && sampler.filter == CL_FILTER_LINEAR) return "as integers with a linear filter";
  return nullptr;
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

PixelGrid::PixelGrid(const Launch& launch, size_t argument, size_t pixel_size)
    : argument(argument),
      layout(&launch.arguments.at(argument).image),
      data(launch.arguments[argument].data),
      extent(layout->Extent()),
      stride{layout->pixel_size, layout->row_pitch, layout->slice_pitch} {
  if (pixel_size != 0 && pixel_size != layout->pixel_size) {
    throw Error(Format("argument {} is an image with {} in a pixel, but the pixel type of its KernelImage has {}",
                       argument, ByteSize(layout->pixel_size), ByteSize(pixel_size)));
  }
  if (layout->type == CL_MEM_OBJECT_IMAGE2D || layout->type == CL_MEM_OBJECT_IMAGE2D_ARRAY) axes = 2;
  if (layout->type == CL_MEM_OBJECT_IMAGE3D) axes = 3;
  if (layout->type == CL_MEM_OBJECT_IMAGE1D_ARRAY || layout->type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {
    layer_axis = axes;
    stride[layer_axis] = layout->slice_pitch;
  }
}

void PixelGrid::ThrowOutside(int64_t x, int64_t y, int64_t z) const {
  const std::array<int64_t, 3> at = {x, y, z};
  std::vector<std::string> coordinates;
  std::vector<std::string> sizes;
  for (unsigned axis = 0; axis < std::max({axes, layer_axis + 1, z != 0 ? 3U : y != 0 ? 2U : 1U}); ++axis) {
    coordinates.push_back(std::to_string(at[axis]));
    sizes.push_back(std::to_string(extent[axis]));
  }
  throw Error(Format("pixel ({}) is outside argument {}, an image of {}", Join(coordinates, ", "), argument,
                     Join(sizes, " x ")));
}

Color PixelGrid::Sample(ColorKind kind, const SamplerSettings& sampler, const std::array<double, 3>& at) const {
  const PixelFormat format = FormatFor(*this, kind);
  if (const char* fault = SampleFault(kind, sampler, at))
    throw Error(Format("argument {} is read {}", argument, fault));

  std::array<SampleTaps, 3> taps = {};
  for (unsigned axis = 0; axis < axes; ++axis) taps[axis] = TapsOf(sampler, at[axis], extent[axis]);
  if (layer_axis != 0) {
    taps[layer_axis].index[0] = std::llrint(std::clamp<double>(at[layer_axis], 0, extent[layer_axis] - 1));
  }

  Color sum = {-0.0, -0.0, -0.0, -0.0};  // Adding to it keeps the sign of a zero.
  for (unsigned corner = 0; corner < (sampler.filter == CL_FILTER_LINEAR ? 1U << axes : 1); ++corner) {
    std::array<int64_t, 3> pixel = {};
    double weight = 1;
    bool inside = true;
    for (unsigned axis = 0; axis < pixel.size(); ++axis) {
      const unsigned side = corner >> axis & 1;
      pixel[axis] = taps[axis].index[side];
      weight *= side == 1 ? taps[axis].second_weight : 1 - taps[axis].second_weight;
      inside = inside && static_cast<uint64_t>(pixel[axis]) < extent[axis];
    }
    if (weight == 0) continue;
    const bool border = !inside && sampler.addressing == CL_ADDRESS_CLAMP;
    const Color color = border ? format.Border() : format.Load(At(pixel[0], pixel[1], pixel[2]));
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += weight * color[i];
  }
  return sum;
}

void PixelGrid::Store(ColorKind kind, const Color& color, char* pixel) const {
  FormatFor(*this, kind).Store(color, pixel);
}

}  // namespace cltape::sim
