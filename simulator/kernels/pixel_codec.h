// Converts between stored pixels and colors, by the "Conversion Rules" of OpenCL C.
#pragma once

#include <string_view>

#include "cltape/internal/pixel_grid.h"

namespace cltape::sim {

class PixelCodec {
 public:
  explicit PixelCodec(cl_image_format format);

  // Throws Error if the image functions of `kind` are not for the image's format.
  PixelCodec(const PixelGrid& grid, ColorKind kind);

  ColorKind kind() const { return kind_; }
  bool convertible() const { return convertible_; }  // False for a packed format.

  Color Load(const char* pixel) const;
  void Store(const Color& color, char* pixel) const;

  // What CL_ADDRESS_CLAMP gives outside the image.
  Color Border() const;

 private:
  // Calls visit(T(), normalized), where T is how a channel is stored. False for a packed format.
  template <typename Visit>
  bool WithChannelType(Visit visit) const;

  cl_channel_type type_;
  std::string_view channels_;  // A letter for each, in memory's order.
  bool srgb_;
  ColorKind kind_ = ColorKind::kFloat;
  bool convertible_;
};

}  // namespace cltape::sim
