// Pixels as a picture.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/internal/region.h"
#include "model/layout/pixel_format.h"

namespace cltape {

struct Raster {
  uint64_t width = 0;
  uint64_t pixels = 0;
  std::function<Color(uint64_t pixel)> color = {};

  // Black to white is 0 to this, and more if the colors go beyond it. With none, it is their own range.
  std::optional<double> nominal_white = {};
  std::optional<double> opaque = {};  // With none, the alpha is ignored.
};

// `pixels` are packed, and must outlive the result. One channel gives grey. Throws Error.
Raster RasterOfImage(const ImageLayout& image, std::string_view pixels);

struct Picture {
  std::string png;  // 8-bit RGBA.

  // The values that became black and white, and whether those are other than the nominal ones.
  double black = 0;
  double white = 1;
  bool stretched = false;
};

// A NaN or an infinity is magenta. `marked` is empty, or has an entry for each pixel: then the marked ones are red, and
// the others grey. Throws Error.
Picture MakePicture(const Raster& raster, const std::vector<bool>& marked);

}  // namespace cltape
