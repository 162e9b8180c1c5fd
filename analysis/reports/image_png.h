// An OpenCL image as a picture.
#pragma once

#include <string>
#include <string_view>

#include "cltape/internal/region.h"

namespace cltape {

struct Picture {
  std::string png;  // 8-bit RGBA. The slices of a 3D image or an array stand one below the other.

  // The values that became black and white: 0 and 1, or 255 for integers, unless the image has values beyond those.
  double black = 0;
  double white = 1;
  bool stretched = false;
};

// `pixels` are packed. One channel gives grey, and a NaN or an infinity magenta. Throws Error.
Picture MakePicture(const ImageLayout& image, std::string_view pixels);

}  // namespace cltape
