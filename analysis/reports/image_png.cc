#include "analysis/reports/image_png.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/error.h"

namespace cltape {
namespace {

std::string EncodePng(const std::vector<uint8_t>& rgba, uint64_t width) {
  png_image png = {};
  png.version = PNG_IMAGE_VERSION;
  png.format = PNG_FORMAT_RGBA;
  png.width = static_cast<png_uint_32>(width);
  png.height = static_cast<png_uint_32>(rgba.size() / 4 / width);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, rgba.data(), 0, nullptr) == 0) {
    throw Error(Format("cannot make a PNG of {} by {} pixels: {}", png.width, png.height, std::string(png.message)));
  }
  bytes.resize(size);
  return bytes;
}

Picture WithRangeOf(const Raster& raster) {
  Picture picture{.black = raster.nominal_white ? 0 : HUGE_VAL, .white = raster.nominal_white.value_or(-HUGE_VAL)};
  for (uint64_t pixel = 0; pixel < raster.pixels; ++pixel) {
    const Color color = raster.color(pixel);
    for (const double value : {color[0], color[1], color[2]}) {
      if (!std::isfinite(value)) continue;
      picture.black = std::min(picture.black, value);
      picture.white = std::max(picture.white, value);
    }
  }
  if (picture.black > picture.white) return {};  // No value is finite.
  picture.stretched = picture.black != 0 || picture.white != raster.nominal_white;
  return picture;
}

}  // namespace

Raster RasterOfImage(const ImageLayout& image, std::string_view pixels) {
  PixelFormat format(image.format);
  format.srgb = false;  // PNG is sRGB too, so such pixels stay as they are stored.
  if (format.channels.size() == 1) format.channels = "l";
  if (!format.convertible() || image.pixel_size != format.size || image.width == 0) {
    throw Error(Format("cltape can't convert the pixels of {} and {}; export them with --to bytes",
                       EnumName(EnumGroup::kChannelOrder, image.format.image_channel_order),
                       EnumName(EnumGroup::kChannelType, image.format.image_channel_data_type)));
  }
  Raster raster{.width = image.width,
                .pixels = pixels.size() / format.size,
                .color = [=](uint64_t pixel) { return format.Load(&pixels[pixel * format.size]); },
                .nominal_white = format.kind == ColorKind::kFloat ? 1.0 : 255.0};
  const bool has_alpha = format.Border()[3] == 0 && format.Load(std::string(image.pixel_size, '\0').data())[3] == 0;
  if (!has_alpha) return raster;
  double opaque = *raster.nominal_white;
  for (uint64_t pixel = 0; format.kind != ColorKind::kFloat && pixel < raster.pixels; ++pixel) {
    opaque = std::max(opaque, raster.color(pixel)[3]);
  }
  raster.opaque = opaque;
  return raster;
}

Picture MakePicture(const Raster& raster, const std::vector<bool>& marked) {
  Picture picture = WithRangeOf(raster);
  const auto level = [](double share) { return static_cast<uint8_t>(std::lround(255 * std::clamp(share, 0.0, 1.0))); };
  const double half_range = picture.white / 2 - picture.black / 2;  // The whole can overflow.
  const auto share = [&](double value) { return half_range > 0 ? (value / 2 - picture.black / 2) / half_range : 0; };
  std::vector<uint8_t> rgba;
  rgba.reserve(4 * raster.pixels);
  for (uint64_t pixel = 0; pixel < raster.pixels; ++pixel) {
    const Color color = raster.color(pixel);
    if (!marked.empty() && marked[pixel]) {
      rgba.insert(rgba.end(), {255, 0, 0, 255});
    } else if (!std::ranges::all_of(color, [](double value) { return std::isfinite(value); })) {
      rgba.insert(rgba.end(), {255, 0, 255, 255});
    } else if (!marked.empty()) {
      const uint8_t grey = level((share(color[0]) + share(color[1]) + share(color[2])) / 3);
      rgba.insert(rgba.end(), {grey, grey, grey, 255});
    } else {
      const uint8_t alpha = raster.opaque ? level(color[3] / *raster.opaque) : 255;
      rgba.insert(rgba.end(), {level(share(color[0])), level(share(color[1])), level(share(color[2])), alpha});
    }
  }
  picture.png = EncodePng(rgba, raster.width);
  return picture;
}

}  // namespace cltape
