#include "analysis/arrays/array_picture.h"

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

constexpr uint64_t kMaxDrawnBytes = uint64_t{4} << 30;
constexpr uint64_t kMaxDrawnSide = 1'000'000;  // libpng's limit.
constexpr uint64_t kMaxDrawnPixels = uint64_t{1} << 29;

// The length of the last axis if that holds the channels of a pixel, and otherwise 0.
uint64_t ChannelAxisOf(const TracedArray& array) {
  const ArrayShape& shape = array.shape();
  return !array.has_pixels() && array.type().width == 1 && shape.size() > 2 && shape.back() <= 4 ? shape.back() : 0;
}

// Numbers in a buffer have no natural range, unless they are bytes. A fourth component need not be an alpha.
Raster RasterOfNumbers(const TracedArray& array, std::string_view bytes, uint64_t width, uint64_t per_pixel) {
  const ElementType scalar = array.type().scalar;
  const uint64_t channels = std::min<uint64_t>(3, per_pixel * array.type().width);
  const uint64_t pixel_size = per_pixel * array.stride();
  Raster raster{.width = width, .pixels = array.count() / per_pixel};
  if (scalar == ElementType{ElementType::Kind::kUnsigned, 1}) raster.nominal_white = 255;
  raster.color = [=](uint64_t pixel) {
    const auto channel = [&](uint64_t i) { return scalar.Load(&bytes[pixel * pixel_size + i * scalar.size]); };
    return Color{channel(0), channel(channels > 1 ? 1 : 0), channel(channels > 2 ? 2 : 0), 1};
  };
  return raster;
}

}  // namespace

ArrayPicture DrawArray(const TracedArray& array, const ArrayComparison* comparison) {
  const std::string name = ToString(array.place().object);
  const ArrayShape& shape = array.shape();
  if (shape.size() < 2 && !array.has_pixels()) {
    throw Error(Format("{} has {} {}, and no launch in two dimensions gives it rows; add --shape ROWSxCOLUMNS", name,
                       array.count(), TypeName(array.type())));
  }
  const uint64_t channel_axis = ChannelAxisOf(array);
  const uint64_t per_pixel = std::max<uint64_t>(1, channel_axis);
  const uint64_t width = shape[shape.size() - (channel_axis != 0 ? 2 : 1)];
  const uint64_t pixels = array.count() / per_pixel;
  if (array.contents().size() > kMaxDrawnBytes || pixels > kMaxDrawnPixels ||
      std::max(width, pixels / width) > kMaxDrawnSide) {
    throw Error(Format("{} is too large to draw: the limits are {}, {} pixels, and {} on a side; use --to npy", name,
                       ByteSize(kMaxDrawnBytes), kMaxDrawnPixels, kMaxDrawnSide));
  }

  uint64_t differing = 0;
  std::vector<bool> marked(comparison != nullptr ? pixels : 0);
  if (comparison != nullptr) {
    array.ForEachDifference(comparison->other, comparison->tolerance,
                            [&](uint64_t element, std::string_view, std::string_view) {
                              marked[element / per_pixel] = true;
                              ++differing;
                            });
  }
  const std::string bytes = array.contents().Read({0, array.contents().size()});
  const Raster raster = array.has_pixels() ? RasterOfImage(*array.contents().image(), bytes)
                                           : RasterOfNumbers(array, bytes, width, per_pixel);
  return {MakePicture(raster, marked), differing};
}

}  // namespace cltape
