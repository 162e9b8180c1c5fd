#include "analysis/reports/image_png.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/error.h"
#include "model/layout/pixel_format.h"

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

}  // namespace

Picture MakePicture(const ImageLayout& image, std::string_view pixels) {
  PixelFormat format(image.format);
  format.srgb = false;  // PNG is sRGB too, so such pixels stay as they are stored.
  if (format.channels.size() == 1) format.channels = "l";
  if (!format.convertible() || image.pixel_size != format.size || image.width == 0) {
    throw Error(Format("cltape can't convert the pixels of {} and {}; export them with --to bytes",
                       EnumName(EnumGroup::kChannelOrder, image.format.image_channel_order),
                       EnumName(EnumGroup::kChannelType, image.format.image_channel_data_type)));
  }
  if (image.levels > 1) pixels = pixels.substr(0, image.Whole().value_or(Region{}).size());
  const double nominal = format.kind == ColorKind::kFloat ? 1 : 255;
  const bool has_alpha = format.Border()[3] == 0 && format.Load(std::string(image.pixel_size, '\0').data())[3] == 0;
  Picture picture{.white = nominal};
  double opaque = nominal;
  for (size_t at = 0; at < pixels.size(); at += image.pixel_size) {
    const Color color = format.Load(&pixels[at]);
    if (format.kind != ColorKind::kFloat) opaque = std::max(opaque, color[3]);
    for (const double value : {color[0], color[1], color[2]}) {
      if (!std::isfinite(value)) continue;
      picture.black = std::min(picture.black, value);
      picture.white = std::max(picture.white, value);
    }
  }
  picture.stretched = picture.black != 0 || picture.white != nominal;

  const auto level = [](double share) { return static_cast<uint8_t>(std::lround(255 * std::clamp(share, 0.0, 1.0))); };
  std::vector<uint8_t> rgba;
  for (size_t at = 0; at < pixels.size(); at += image.pixel_size) {
    const Color color = format.Load(&pixels[at]);
    if (!std::ranges::all_of(color, [](double value) { return std::isfinite(value); })) {
      rgba.insert(rgba.end(), {255, 0, 255, 255});
      continue;
    }
    for (size_t i = 0; i < 3; ++i)
      rgba.push_back(level((color.at(i) - picture.black) / (picture.white - picture.black)));
    rgba.push_back(has_alpha ? level(color[3] / opaque) : 255);
  }
  picture.png = EncodePng(rgba, image.width);
  return picture;
}

}  // namespace cltape
