#include "simulator/kernels/pixel_codec.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/error.h"

namespace cltape::sim {
namespace {

constexpr std::string_view kColorLetters = "rgba";

enum class HalfChannel : cl_half {};

// Besides the colors: intensity, luminance and padding.
std::string_view ChannelLetters(cl_channel_order order) {
  constexpr std::pair<cl_channel_order, std::string_view> kOrders[] = {
      {CL_RGBA, "rgba"},   {CL_R, "r"},        {CL_BGRA, "bgra"},  {CL_A, "a"},       {CL_RG, "rg"},
      {CL_RA, "ra"},       {CL_RGB, "rgb"},    {CL_ARGB, "argb"},  {CL_ABGR, "abgr"}, {CL_INTENSITY, "i"},
      {CL_LUMINANCE, "l"}, {CL_DEPTH, "r"},    {CL_Rx, "rx"},      {CL_RGx, "rgx"},   {CL_RGBx, "rgbx"},
      {CL_sRGB, "rgb"},    {CL_sRGBx, "rgbx"}, {CL_sRGBA, "rgba"}, {CL_sBGRA, "bgra"}};
  for (const auto& [known, letters] : kOrders) {
    if (known == order) return letters;
  }
  return "";
}

template <typename Stored>
double LoadChannel(const char* from, bool normalized) {
  Stored stored;
  std::memcpy(&stored, from, sizeof stored);
  if constexpr (std::is_same_v<Stored, HalfChannel>) {
    return cl_half_to_float(static_cast<cl_half>(stored));
  } else {
    const double value = stored;
    return normalized ? std::max(-1.0, value / std::numeric_limits<Stored>::max()) : value;
  }
}

template <typename Stored>
void StoreChannel(double value, bool normalized, char* to) {
  Stored stored;
  if constexpr (std::is_same_v<Stored, HalfChannel>) {
    stored = static_cast<HalfChannel>(cl_half_from_float(static_cast<float>(value), CL_HALF_RTE));
  } else if constexpr (std::is_integral_v<Stored>) {
    using Limits = std::numeric_limits<Stored>;
    if (normalized) value = std::rint(static_cast<float>(value) * static_cast<float>(Limits::max()));
    stored = std::isnan(value) ? 0 : static_cast<Stored>(std::clamp<double>(value, Limits::min(), Limits::max()));
  } else {
    stored = static_cast<Stored>(value);
  }
  std::memcpy(to, &stored, sizeof stored);
}

double SrgbToLinear(double c) { return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4); }
double LinearToSrgb(double c) { return c < 0.0031308 ? 12.92 * c : 1.055 * std::pow(c, 1 / 2.4) - 0.055; }

}  // namespace

template <typename Visit>
bool PixelCodec::WithChannelType(Visit visit) const {
  const auto is = [&](cl_channel_type type, auto stored, bool normalized) {
    if (type == type_) visit(stored, normalized);
    return type == type_;
  };
  return is(CL_UNORM_INT8, uint8_t(), true) || is(CL_FLOAT, float(), false) ||
         is(CL_HALF_FLOAT, HalfChannel(), false) || is(CL_UNORM_INT16, uint16_t(), true) ||
         is(CL_SNORM_INT8, int8_t(), true) || is(CL_SNORM_INT16, int16_t(), true) ||
         is(CL_SIGNED_INT8, int8_t(), false) || is(CL_SIGNED_INT16, int16_t(), false) ||
         is(CL_SIGNED_INT32, int32_t(), false) || is(CL_UNSIGNED_INT8, uint8_t(), false) ||
         is(CL_UNSIGNED_INT16, uint16_t(), false) || is(CL_UNSIGNED_INT32, uint32_t(), false);
}

PixelCodec::PixelCodec(cl_image_format format)
    : type_(format.image_channel_data_type), channels_(ChannelLetters(format.image_channel_order)) {
  const cl_channel_order order = format.image_channel_order;
  srgb_ = order == CL_sRGB || order == CL_sRGBx || order == CL_sRGBA || order == CL_sBGRA;
  const bool known = WithChannelType([&]<typename Stored>(Stored /*unused*/, bool normalized) {
    if (std::is_integral_v<Stored> && !normalized)
      kind_ = std::is_signed_v<Stored> ? ColorKind::kInt : ColorKind::kUint;
  });
  convertible_ = known && !channels_.empty();
}

PixelCodec::PixelCodec(const PixelGrid& grid, ColorKind kind) : PixelCodec(grid.layout->format) {
  if (convertible_ && kind_ == kind) return;
  constexpr std::array<std::string_view, 3> kNames = {"Float", "Int", "Uint"};
  throw Error(Format("argument {} is an image of {} and {}; {}", grid.argument,
                     EnumName(EnumGroup::kChannelOrder, grid.layout->format.image_channel_order),
                     EnumName(EnumGroup::kChannelType, type_),
                     convertible_ ? Format("use Read{0}() and Write{0}()", kNames.at(static_cast<size_t>(kind_)))
                                  : "cltape can't convert that, so use its pixels as they are stored"));
}

Color PixelCodec::Load(const char* pixel) const {
  Color color = {0, 0, 0, 1};
  WithChannelType([&]<typename Stored>(Stored /*unused*/, bool normalized) {
    for (const char channel : channels_) {
      double value = LoadChannel<Stored>(pixel, normalized);
      pixel += sizeof(Stored);
      if (srgb_ && channel != 'a') value = SrgbToLinear(value);
      if (channel == 'i' || channel == 'l') {
        color = {value, value, value, channel == 'i' ? value : 1};
      } else if (channel != 'x') {
        color[kColorLetters.find(channel)] = value;
      }
    }
  });
  return color;
}

void PixelCodec::Store(const Color& color, char* pixel) const {
  WithChannelType([&]<typename Stored>(Stored /*unused*/, bool normalized) {
    for (const char channel : channels_) {
      const size_t index = kColorLetters.find(channel);
      const double value = color[index != std::string_view::npos ? index : 0];
      StoreChannel<Stored>(srgb_ && channel != 'a' ? LinearToSrgb(value) : value, normalized, pixel);
      pixel += sizeof(Stored);
    }
  });
}

Color PixelCodec::Border() const {
  return {0, 0, 0, channels_.find_first_of("aix") == std::string_view::npos ? 1.0 : 0.0};
}

}  // namespace cltape::sim
