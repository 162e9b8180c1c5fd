#include "model/layout/pixel_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bytes/raw.h"

namespace cltape {
namespace {

using enum ElementType::Kind;

constexpr std::string_view kColorLetters = "rgba";

struct ChannelOrder {
  cl_channel_order id;
  std::string_view channels;
  bool srgb = false;
};

constexpr ChannelOrder kChannelOrders[] = {{CL_RGBA, "rgba"},
                                           {CL_R, "r"},
                                           {CL_BGRA, "bgra"},
                                           {CL_A, "a"},
                                           {CL_RG, "rg"},
                                           {CL_RA, "ra"},
                                           {CL_RGB, "rgb"},
                                           {CL_ARGB, "argb"},
                                           {CL_ABGR, "abgr"},
                                           {CL_INTENSITY, "i"},
                                           {CL_LUMINANCE, "l"},
                                           {CL_DEPTH, "r"},
                                           {CL_Rx, "rx"},
                                           {CL_RGx, "rgx"},
                                           {CL_RGBx, "rgbx"},
                                           {CL_DEPTH_STENCIL, "rx"},
                                           {CL_sRGB, "rgb", true},
                                           {CL_sRGBx, "rgbx", true},
                                           {CL_sRGBA, "rgba", true},
                                           {CL_sBGRA, "bgra", true}};

struct ChannelType {
  cl_channel_type id;
  ElementType element;
  uint64_t packed_size = 0;    // Of a whole pixel, if its channels share their bytes.
  cl_channel_order packs = 0;  // The order that such a type needs. CL_RGB stands for CL_RGBx too.
};

constexpr ChannelType kChannelTypes[] = {
    {CL_UNORM_INT8, {kUnsignedNormalized, 1}},
    {CL_UNORM_INT16, {kUnsignedNormalized, 2}},
    {CL_SNORM_INT8, {kSignedNormalized, 1}},
    {CL_SNORM_INT16, {kSignedNormalized, 2}},
    {CL_SIGNED_INT8, {kSigned, 1}},
    {CL_SIGNED_INT16, {kSigned, 2}},
    {CL_SIGNED_INT32, {kSigned, 4}},
    {CL_UNSIGNED_INT8, {kUnsigned, 1}},
    {CL_UNSIGNED_INT16, {kUnsigned, 2}},
    {CL_UNSIGNED_INT32, {kUnsigned, 4}},
    {CL_HALF_FLOAT, {kFloat, 2}},
    {CL_FLOAT, {kFloat, 4}},
    {CL_UNORM_SHORT_565, {}, 2, CL_RGB},
    {CL_UNORM_SHORT_555, {}, 2, CL_RGB},
    {CL_UNORM_INT_101010, {}, 4, CL_RGB},
    {CL_UNORM_INT_101010_2, {}, 4, CL_RGBA},
    {CL_UNORM_INT24, {}, 4, CL_DEPTH_STENCIL},
};

// Debian 12's headers lack these types.
constexpr cl_channel_type kUnormInt10x6 = 0x10E1;
constexpr cl_channel_type kUnsignedIntRaw10 = 0x10E3;
constexpr cl_channel_type kUnsignedIntRaw12 = 0x10E4;
constexpr cl_channel_type kUnormInt2101010 = 0x10E5;
constexpr cl_channel_type kUnsignedInt10x6 = 0x10E6;  // And from here to the next, the others of 10, 12 and 14 bits.
constexpr cl_channel_type kUnormInt14x2 = 0x10EA;

bool IsSigned(ElementType type) { return type.kind == kSigned || type.kind == kSignedNormalized; }
bool IsNormalized(ElementType type) { return type.kind == kSignedNormalized || type.kind == kUnsignedNormalized; }

// Of an integer type.
double Largest(ElementType type) { return static_cast<double>(UINT64_MAX >> (64 - 8 * type.size + IsSigned(type))); }

void StoreChannel(ElementType type, double value, char* to) {
  int64_t bits = 0;
  if (type.kind == kFloat) {
    const auto single = static_cast<float>(value);
    bits = type.size == 2 ? cl_half_from_float(single, CL_HALF_RTE) : std::bit_cast<uint32_t>(single);
  } else if (!std::isnan(value)) {
    const double largest = Largest(type);
    if (IsNormalized(type)) value = std::rint(static_cast<float>(value) * static_cast<float>(largest));
    bits = static_cast<int64_t>(std::clamp(value, IsSigned(type) ? -largest - 1 : 0, largest));
  }
  CopyFewBytes(to, &bits, type.size);
}

double SrgbToLinear(double c) { return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4); }
double LinearToSrgb(double c) { return c < 0.0031308 ? 12.92 * c : 1.055 * std::pow(c, 1 / 2.4) - 0.055; }

}  // namespace

double ElementType::Load(const char* bytes) const {
  uint64_t bits = 0;
  CopyFewBytes(&bits, bytes, size);
  if (kind == kFloat && size == 2) return cl_half_to_float(static_cast<cl_half>(bits));
  if (kind == kFloat)
    return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  const uint32_t unused = 64 - 8 * size;
  const double value =
      IsSigned(*this) ? static_cast<double>(static_cast<int64_t>(bits << unused) >> unused) : static_cast<double>(bits);
  return IsNormalized(*this) ? std::max(-1.0, value / Largest(*this)) : value;
}

char ElementType::ByteOfLane(uint32_t lane) const {
  if (kind == kUnsigned) return static_cast<char>(std::min<uint32_t>(lane, UINT8_MAX));
  const float scaled = std::bit_cast<float>(lane) * UINT8_MAX;
  return static_cast<char>(scaled > 0 ? static_cast<int>(std::rint(std::min<float>(scaled, UINT8_MAX))) : 0);
}

PixelFormat::PixelFormat(cl_image_format format) {
  const auto* order = std::ranges::find(kChannelOrders, format.image_channel_order, &ChannelOrder::id);
  const auto* type = std::ranges::find(kChannelTypes, format.image_channel_data_type, &ChannelType::id);
  if (format.image_channel_order == CL_DEPTH) color_size = sizeof(cl_float);
  if (order == std::end(kChannelOrders) || type == std::end(kChannelTypes)) return;
  channels = order->channels;
  for (size_t i = 0; i < channels.size(); ++i) {
    if (channels[i] == 'i' || channels[i] == 'l') {
      sources = {0, 0, 0, channels[i] == 'i' ? uint8_t{0} : kOne};
    } else if (channels[i] != 'x') {
      sources[kColorLetters.find(channels[i])] = i;
    }
  }
  element = type->element;
  kind = element.kind == kSigned ? ColorKind::kInt : element.kind == kUnsigned ? ColorKind::kUint : ColorKind::kFloat;
  size = type->packed_size != 0 ? type->packed_size : channels.size() * element.size;
  srgb = order->srgb;
  const cl_channel_order family = order->id == CL_RGBx ? CL_RGB : order->id;
  valid = type->packs != 0 ? type->packs == family : family != CL_RGB;
}

Color PixelFormat::Load(const char* pixel) const {
  std::array<double, kOne + 1> values = {0, 0, 0, 0, 0, 1};
  for (size_t i = 0; i < channels.size(); ++i) values[i] = element.Load(pixel + i * element.size);
  Color color = {values[sources[0]], values[sources[1]], values[sources[2]], values[sources[3]]};
  if (srgb) std::transform(color.begin(), color.end() - 1, color.begin(), SrgbToLinear);
  return color;
}

void PixelFormat::Store(const Color& color, char* pixel) const {
  for (const char channel : channels) {
    const size_t index = kColorLetters.find(channel);
    const double value = color[index != std::string_view::npos ? index : 0];
    StoreChannel(element, srgb && channel != 'a' ? LinearToSrgb(value) : value, pixel);
    pixel += element.size;
  }
}

std::string PixelFormat::Pixel(const Color& color) const {
  std::string pixel(size, '\0');
  Store(color, pixel.data());
  return pixel;
}

Color PixelFormat::Border() const {
  return {0, 0, 0, channels.find_first_of("aix") == std::string_view::npos ? 1.0 : 0.0};
}

Color PixelFormat::FillColor(std::string_view bytes) const {
  const ElementType given{kind == ColorKind::kFloat ? kFloat : element.kind, 4};
  Color color = {};
  for (size_t i = 0; i < std::min(color.size(), bytes.size() / given.size); ++i) {
    color[i] = given.Load(&bytes[i * given.size]);
  }
  return color;
}

std::optional<ExtensionFormat> FindExtensionFormat(cl_image_format format) {
  const auto [order, type] = format;
  const bool bytes = type == CL_UNORM_INT8 || type == CL_UNSIGNED_INT8;
  if (bytes && order >= CL_YUYV_INTEL && order <= CL_VYUY_INTEL) return ExtensionFormat{.size = 2};
  if (bytes && (order == CL_NV12_INTEL || order == CL_NV21_IMG || order == CL_YV12_IMG)) {
    return ExtensionFormat{.size = 1, .planar = true};
  }
  if (type == kUnsignedIntRaw10) return ExtensionFormat{.size = 5, .pixels = 4};
  if (type == kUnsignedIntRaw12) return ExtensionFormat{.size = 3, .pixels = 2};
  if (type == kUnormInt2101010) return ExtensionFormat{.size = 4};
  const uint64_t size = PixelFormat({order, CL_UNORM_INT16}).size;
  if (size != 0 && (type == kUnormInt10x6 || (type >= kUnsignedInt10x6 && type <= kUnormInt14x2))) {
    return ExtensionFormat{.size = size};
  }
  return std::nullopt;
}

std::vector<cl_channel_type> PlainChannelTypes() {
  std::vector<cl_channel_type> types;
  for (const ChannelType& type : kChannelTypes) {
    if (type.packed_size == 0) types.push_back(type.id);
  }
  return types;
}

}  // namespace cltape
