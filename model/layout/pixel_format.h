// All that cltape knows of image formats, and the "Conversion Rules" of OpenCL C between stored pixels and colors.
//
//   const PixelFormat format({CL_BGRA, CL_UNORM_INT8});
//   const std::string red = format.Pixel({1, 0, 0, 1});  // 00 00 ff ff
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/raw.h"
#include "cltape/internal/color.h"
#include "cltape/opencl.h"

namespace cltape {

using internal::Color;
using internal::ColorKind;

// How one number is stored: a channel of a pixel, or a scalar in a buffer.
struct ElementType {
  enum class Kind : uint8_t { kUnknown, kSigned, kUnsigned, kFloat, kSignedNormalized, kUnsignedNormalized };
  Kind kind = Kind::kUnknown;
  uint32_t size = 1;

  // A normalized one counts from -1 or 0 to 1, and an unknown one as unsigned.
  double Load(const char* bytes) const;

  // The bits of the float, int or uint that OpenCL C reads from a channel.
  uint32_t LoadLane(const char* bytes) const {
    if (size == 4) return ValueIn<uint32_t>({bytes, 4});
    // By the reciprocal, as the specification allows and as PoCL has it.
    if (kind == Kind::kUnsignedNormalized && size == 1)
      return std::bit_cast<uint32_t>(static_cast<float>(static_cast<uint8_t>(*bytes)) * (1.0F / UINT8_MAX));
    const double value = Load(bytes);
    return kind == Kind::kSigned || kind == Kind::kUnsigned ? static_cast<int32_t>(value)
                                                            : std::bit_cast<uint32_t>(static_cast<float>(value));
  }

  // The reverse, for an unsigned byte, normalized or not.
  char ByteOfLane(uint32_t lane) const;

  bool operator==(const ElementType&) const = default;
};

struct PixelFormat {
  explicit PixelFormat(cl_image_format format);

  // The rest of the methods need this. False for a packed format, whose channels share their bytes.
  bool convertible() const { return size != 0 && element != ElementType{}; }

  Color Load(const char* pixel) const;
  // The same as the bits of floats, ints or uints. It knows nothing of sRGB.
  std::array<uint32_t, 4> LoadLanes(const char* pixel) const {
    const auto load = [&](const ElementType& type) -> std::array<uint32_t, 4> {
      const uint32_t one = kind == ColorKind::kFloat ? std::bit_cast<uint32_t>(1.0F) : 1;
      const auto lane = [&](size_t channel) {
        return channel < kZero ? type.LoadLane(pixel + channel * type.size) : channel == kZero ? 0 : one;
      };
      return {lane(sources[0]), lane(sources[1]), lane(sources[2]), lane(sources[3])};
    };
    // With a constant, the choice among the types is made once for all lanes.
    constexpr ElementType kWords = {ElementType::Kind::kUnsigned, 4};
    constexpr ElementType kBytes = {ElementType::Kind::kUnsignedNormalized, 1};
    return element.size == kWords.size ? load(kWords) : element == kBytes ? load(kBytes) : load(element);
  }
  void Store(const Color& color, char* pixel) const;
  std::string Pixel(const Color& color) const;

  // What CL_ADDRESS_CLAMP gives outside the image.
  Color Border() const;

  // The fill_color of clEnqueueFillImage, which has `color_size` bytes.
  Color FillColor(std::string_view bytes) const;

  // A letter for each, in memory's order: r, g, b, a, i (intensity), l (luminance) or x (unused).
  std::string_view channels;
  // The channel that gives each component of a color; kZero or kOne if none does.
  static constexpr uint8_t kZero = 4, kOne = 5;
  std::array<uint8_t, 4> sources = {kZero, kZero, kZero, kOne};
  ElementType element;  // Of each channel; unknown for a packed format.
  ColorKind kind = ColorKind::kFloat;
  uint64_t size = 0;  // Of a pixel; 0 if the order or the type is unknown.
  uint64_t color_size = sizeof(cl_float4);
  bool srgb = false;
  bool valid = false;  // The specification lets this order and this type go together.
};

// How a format of an extension lies in memory. cltape moves such pixels, but doesn't convert them.
struct ExtensionFormat {
  uint64_t size = 0;  // Of `pixels` pixels.
  uint64_t pixels = 1;
  bool planar = false;
};
std::optional<ExtensionFormat> FindExtensionFormat(cl_image_format format);

// The types that are not packed.
std::vector<cl_channel_type> PlainChannelTypes();

}  // namespace cltape
