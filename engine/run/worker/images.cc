// read_image and write_image.
#include <bit>
#include <cmath>
#include <span>

#include "base/text/text.h"
#include "cltape/enums.h"
#include "engine/run/worker/worker.h"

namespace cltape::engine {
namespace {

using internal::PixelIndex;
using internal::SamplerSettings;

constexpr size_t kLaneSize = sizeof(cl_float);
constexpr size_t kCoordinatesAt = sizeof(cl_float4);

SamplerSettings SettingsOf(uint64_t bits) {
  static constexpr std::array<cl_addressing_mode, 8> kModes = {
      CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  return {(bits & sampler::kNormalized) != 0, kModes[(bits & sampler::kAddressing) >> 1],
          static_cast<cl_filter_mode>((bits & sampler::kLinear) != 0 ? CL_FILTER_LINEAR : CL_FILTER_NEAREST)};
}

double LoadLane(const char* lanes, size_t lane, ColorKind kind) {
  uint32_t bits = 0;
  std::memcpy(&bits, lanes + lane * kLaneSize, kLaneSize);
  if (kind == ColorKind::kFloat) return std::bit_cast<float>(bits);
  return kind == ColorKind::kInt ? static_cast<double>(static_cast<int32_t>(bits)) : bits;
}

Color ColorOf(const PixelFormat& format, const char* pixel) {
  if (format.srgb || format.kind != ColorKind::kFloat) return format.Load(pixel);
  const auto [r, g, b, a] = std::bit_cast<std::array<float, 4>>(format.LoadLanes(pixel));
  return {r, g, b, a};
}

// A conversion may flush a denormal, and quiets a NaN.
bool AreOrdinaryFloats(const char* lanes) {
  constexpr uint32_t kExponent = 0x7f80'0000;
  return std::ranges::all_of(ValueIn<std::array<uint32_t, 4>>({lanes, sizeof(cl_float4)}), [](uint32_t bits) {
    return bits << 1 == 0 || ((bits & kExponent) != 0 && (bits & kExponent) != kExponent);
  });
}

// In one piece, as the kernel will load it.
void StoreLanes(uint32_t r, uint32_t g, uint32_t b, uint32_t a, char* lanes) {
  using Lanes [[gnu::vector_size(sizeof(cl_uint4))]] = uint32_t;
  const Lanes all = {r, g, b, a};
  std::memcpy(lanes, &all, sizeof all);
}

void StoreColor(const Color& color, ColorKind kind, char* lanes) {
  const auto bits = [&](size_t lane) -> uint32_t {
    return kind == ColorKind::kFloat ? std::bit_cast<uint32_t>(static_cast<float>(color[lane]))
                                     : static_cast<int64_t>(color[lane]);
  };
  StoreLanes(bits(0), bits(1), bits(2), bits(3), lanes);
}

unsigned CoordinateCount(const Image& image) { return std::max(image.axes.axes, image.axes.layer_axis + 1); }

int64_t WholeCoordinate(const Image& image, const char* lanes, unsigned axis) {
  int32_t coordinate = 0;
  std::memcpy(&coordinate, lanes + axis * kLaneSize, kLaneSize);
  return axis < CoordinateCount(image) ? coordinate : 0;
}

PixelIndex WholePixel(const Image& image, const char* lanes) {
  return {WholeCoordinate(image, lanes, 0), WholeCoordinate(image, lanes, 1), WholeCoordinate(image, lanes, 2)};
}

// With no filter and no scale, it takes the pixel that integer coordinates name.
bool IsDirect(const SamplerSettings& settings) {
  return !settings.normalized && settings.filter == CL_FILTER_NEAREST && settings.addressing <= CL_ADDRESS_CLAMP;
}

PixelIndex DirectPixel(const Image& image, const char* lanes, const SamplerSettings& settings) {
  const auto along = [&](unsigned axis) {
    const int64_t given = WholeCoordinate(image, lanes, axis);
    const bool clamps = settings.addressing == CL_ADDRESS_CLAMP_TO_EDGE || axis >= image.axes.axes;
    return clamps ? std::max<int64_t>(0, std::min<int64_t>(given, image.axes.extent[axis] - 1)) : given;
  };
  return {along(0), along(1), along(2)};
}

}  // namespace

void Worker::NotePixel(FindingKind kind, const Image& image, const PixelIndex& pixel, uint32_t site, uint64_t use) {
  std::vector<std::string> numbers;
  for (const int64_t number : std::span(pixel).first(CoordinateCount(image))) numbers.push_back(std::to_string(number));
  Note({.kind = kind, .by = Self(site, use), .object = image.view, .detail = Format("pixel ({})", Join(numbers, ","))});
}

[[gnu::noinline]] void Worker::NoteWrongFunction(const Image& image, uint32_t site) {
  constexpr std::array kSuffixes = {"f", "i", "ui"};
  const char* function = sites_[site].operation == Operation::kWritePixel ? "write_image" : "read_image";
  Note({.kind = FindingKind::kOther,
        .by = Self(site),
        .object = image.view,
        .detail = Format("it calls {}{} on {}, whose {} needs {}{}", function, kSuffixes.at(sites_[site].color),
                         NameOf(*scene_, image.view, nullptr, true),
                         EnumName(EnumGroup::kChannelType, image.view->memory->image->format.image_channel_data_type),
                         function, kSuffixes.at(static_cast<size_t>(image.format.kind)))});
}

[[gnu::flatten]] uint64_t Worker::UseImage(const ImageFacts* facts, uint32_t site, uint64_t origin, uint64_t sampler) {
  const auto& image = *static_cast<const Image*>(facts);
  if (!image.format.convertible() || image.format.kind != static_cast<ColorKind>(sites_[site].color)) [[unlikely]]
    NoteWrongFunction(image, site);
  if (sites_[site].operation != Operation::kWritePixel) return ReadImage(image, site, sampler);
  WriteImage(image, site, origin);
  return 0;
}

// Most reads take one pixel, of an image that is defined and that the launch doesn't write.
inline uint64_t Worker::ReadImage(const Image& image, uint32_t site, uint64_t sampler) {
  const PixelFormat& format = image.format;
  if (!sites_[site].integers || !IsDirect(SettingsOf(sampler)) || format.srgb) return SampleImage(image, site, sampler);
  PixelIndex pixel = WholePixel(image, &value[kCoordinatesAt]);
  if (!image.axes.Has(pixel)) [[unlikely]] {
    pixel = DirectPixel(image, &value[kCoordinatesAt], SettingsOf(sampler));
    if (!image.axes.Has(pixel)) return SampleImage(image, site, sampler);
  }
  const uint64_t offset = image.axes.OffsetOf(pixel);
  if (offset + format.size > image.view->plain_size) return SampleImage(image, site, sampler);
  const auto [r, g, b, a] = format.LoadLanes(image.view->base + offset);
  StoreLanes(r, g, b, a, value.data());
  return 0;
}

[[gnu::noinline]] uint64_t Worker::SampleImage(const Image& image, uint32_t site, uint64_t sampler) {
  const PixelFormat& format = image.format;
  const bool samples = sites_[site].operation == Operation::kSample;
  const SamplerSettings settings = SettingsOf(sampler);
  std::array<internal::PixelAxes::Tap, 8> taps;
  size_t count = 1;
  if (sites_[site].integers && IsDirect(settings)) {
    taps[0] = {DirectPixel(image, &value[kCoordinatesAt], settings), 1};
  } else {
    std::array<double, 3> at = {};
    for (unsigned axis = 0; axis < CoordinateCount(image); ++axis)
      at[axis] = LoadLane(&value[kCoordinatesAt], axis, sites_[site].integers ? ColorKind::kInt : ColorKind::kFloat);
    const char* fault = internal::SampleFault(format.kind, settings, at);
    if (fault == nullptr && sites_[site].integers)
      fault = "at integer coordinates with a sampler that is linear or normalized";
    if (fault != nullptr && samples) {
      Note({.kind = FindingKind::kOther,
            .by = Self(site),
            .object = image.view,
            .detail = Format("it reads {} {}", NameOf(*scene_, image.view, nullptr, true), fault)});
    }
    if (!std::isfinite(at[0] + at[1] + at[2])) return GivePoison(sizeof(cl_float4));
    count = image.axes.Taps(settings, at, taps);
  }

  Color sum = {-0.0, -0.0, -0.0, -0.0};  // Adding to it keeps the sign of a zero.
  uint64_t origin = 0;
  for (const auto& [pixel, weight] : std::span(taps.data(), count)) {
    Color color = {};
    const uint64_t offset = image.axes.OffsetOf(pixel);
    if (!image.axes.Has(pixel)) {
      if (settings.addressing != CL_ADDRESS_CLAMP)
        NotePixel(FindingKind::kOutOfBounds, image, pixel, site, cell::kRead);
      color = format.Border();
    } else if (offset + format.size <= image.view->plain_size) {
      color = ColorOf(format, image.view->base + offset);
    } else {
      std::array<char, sizeof(cl_float4)> bytes = {};
      std::array<char, sizeof(cl_float4)> bits = {};
      const uint64_t own =
          Read({image.view, static_cast<int64_t>(offset)}, format.size, site, bytes.data(), bits.data());
      color = ColorOf(format, bytes.data());
      if (own != 0 && origin == 0) std::memset(unset.data(), 0, sizeof(cl_float4));
      for (size_t lane = 0; own != 0 && lane < color.size(); ++lane) {
        const size_t channel = format.sources[lane];
        if (channel < PixelFormat::kZero && bits[channel * format.element.size] != 0)
          std::memset(&unset[lane * kLaneSize], 0xff, kLaneSize);
      }
      if (own != 0) origin = own | (count > 1 ? origin::kComputed : 0);
    }
    for (size_t lane = 0; lane < sum.size(); ++lane) sum[lane] += weight * color[lane];
  }
  StoreColor(sum, format.kind, value.data());
  return origin;
}

[[gnu::noinline]] void Worker::WriteImage(const Image& image, uint32_t site, uint64_t origin) {
  const PixelFormat& format = image.format;
  if (image.twin != nullptr) {
    Note({.kind = FindingKind::kSameImage,
          .by = Self(site, cell::kWrite),
          .object = image.view,
          .detail = NameOf(*scene_, image.twin, nullptr, false)});
  }
  const PixelIndex pixel = WholePixel(image, &value[kCoordinatesAt]);
  if (!image.axes.Has(pixel)) return NotePixel(FindingKind::kOutOfBounds, image, pixel, site, cell::kWrite);
  const auto offset = static_cast<int64_t>(image.axes.OffsetOf(pixel));
  if (origin == 0 && image.is_plain && (format.kind != ColorKind::kFloat || AreOrdinaryFloats(value.data()))) {
    for (size_t lane = 0; image.has_bytes != 0 && lane < format.size; ++lane)
      value[lane] = format.element.ByteOfLane(ValueIn<uint32_t>({&value[lane * kLaneSize], kLaneSize}));
    return WriteValue({image.view, offset}, format.size, site);
  }
  Color color = {};
  std::array<char, sizeof(cl_float4)> bytes = {};
  std::array<char, sizeof(cl_float4)> bits = {};
  bool any_unset = false;
  for (size_t lane = 0; lane < color.size(); ++lane) {
    color[lane] = LoadLane(value.data(), lane, format.kind);
    const size_t channel = format.sources[lane];
    const bool stored = channel < PixelFormat::kZero && (lane == 0 || channel != format.sources[0]);
    if (origin == 0 || !stored || LoadLane(unset.data(), lane, ColorKind::kUint) == 0) continue;
    std::memset(&bits[channel * format.element.size], 0xff, format.element.size);
    any_unset = true;
  }
  format.Store(color, bytes.data());
  Write({image.view, offset}, format.size, site, bytes.data(), bits.data(), any_unset ? origin : 0);
}

}  // namespace cltape::engine
