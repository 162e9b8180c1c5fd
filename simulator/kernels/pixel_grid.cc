#include "cltape/internal/pixel_grid.h"

#include <algorithm>
#include <span>

#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/error.h"
#include "model/layout/pixel_format.h"

namespace cltape::sim {
namespace {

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

}  // namespace

PixelGrid::PixelGrid(const Launch& launch, size_t argument, size_t pixel_size)
    : PixelAxes(launch.arguments.at(argument).image),
      argument(argument),
      layout(&launch.arguments[argument].image),
      data(launch.arguments[argument].data) {
  if (pixel_size != 0 && pixel_size != layout->pixel_size) {
    throw Error(Format("argument {} is an image with {} in a pixel, but the pixel type of its KernelImage has {}",
                       argument, ByteSize(layout->pixel_size), ByteSize(pixel_size)));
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

  std::array<Tap, 8> taps = {};
  Color sum = {-0.0, -0.0, -0.0, -0.0};  // Adding to it keeps the sign of a zero.
  for (const auto& [pixel, weight] : std::span(taps.data(), Taps(sampler, at, taps))) {
    const bool border = !Has(pixel) && sampler.addressing == CL_ADDRESS_CLAMP;
    const Color color = border ? format.Border() : format.Load(At(pixel[0], pixel[1], pixel[2]));
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += weight * color[i];
  }
  return sum;
}

void PixelGrid::Store(ColorKind kind, const Color& color, char* pixel) const {
  FormatFor(*this, kind).Store(color, pixel);
}

}  // namespace cltape::sim
