#include "cltape/internal/region.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace cltape {
namespace {

__extension__ using Wide = unsigned __int128;
constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();

size_t LevelAxis(cl_mem_object_type type) {
  if (type == CL_MEM_OBJECT_IMAGE1D) return 1;
  return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 3 : 2;
}

ImageLayout LevelOf(ImageLayout image, uint64_t level) {
  for (uint64_t* size : {&image.width, &image.height, &image.depth}) {
    if (*size != 0) *size = std::max<uint64_t>(*size >> level, 1);
  }
  image.levels = 1;
  return image;
}

}  // namespace

std::optional<Region> Region::Box(Triple origin, Triple extent, uint64_t row_pitch, uint64_t slice_pitch) {
  for (const uint64_t value : {origin[0], origin[1], origin[2], extent[0], extent[1], extent[2], row_pitch}) {
    if (value > kLargest) return std::nullopt;
  }
  if (extent[0] == 0 || extent[1] == 0 || extent[2] == 0) return std::nullopt;
  if (row_pitch == 0) row_pitch = extent[0];
  const Wide slice = slice_pitch != 0 ? Wide{slice_pitch} : Wide{row_pitch} * extent[1];
  const Wide slice_span = Wide{row_pitch} * (extent[1] - 1) + extent[0];
  if (slice > kLargest || (extent[1] > 1 && row_pitch < extent[0]) || (extent[2] > 1 && slice < slice_span)) {
    return std::nullopt;
  }
  const Wide offset = slice * origin[2] + Wide{row_pitch} * origin[1] + origin[0];
  if (offset > kLargest || offset + slice * (extent[2] - 1) + slice_span > kLargest) return std::nullopt;
  return Region{static_cast<uint64_t>(offset), extent[0], extent[1], extent[2], row_pitch,
                static_cast<uint64_t>(slice)};
}

std::optional<uint64_t> Region::NextByte(uint64_t from) const {
  if (size() == 0 || from >= span().end()) return std::nullopt;
  if (from <= offset) return offset;
  const uint64_t slice = slices > 1 ? std::min((from - offset) / slice_pitch, slices - 1) : 0;
  const uint64_t start = offset + slice * slice_pitch;
  const uint64_t row = rows > 1 ? std::min((from - start) / row_pitch, rows - 1) : 0;
  if (from < start + row * row_pitch + width) return from;
  return row + 1 < rows ? start + (row + 1) * row_pitch : start + slice_pitch;
}

Triple ImageLayout::Extent() const {
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      return {width, array_size, 1};
    case CL_MEM_OBJECT_IMAGE2D:
      return {width, height, 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {width, height, array_size};
    case CL_MEM_OBJECT_IMAGE3D:
      return {width, height, depth};
    default:
      return {width, 1, 1};
  }
}

std::optional<Region> ImageLayout::Pixels(Triple origin, Triple extent, uint64_t rows_apart,
                                          uint64_t slices_apart) const {
  if (origin[0] % pixel_group != 0 || extent[0] % pixel_group != 0) return std::nullopt;
  if (planar) {
    // The chroma of YV12 has rows of half the length, so with padding they are no rows of this region.
    const bool padded = format.image_channel_order == CL_YV12_IMG && rows_apart > width;
    if (origin != Triple{} || extent != Extent() || width % 2 != 0 || height % 2 != 0 || padded) return std::nullopt;
    extent[1] += height / 2;
  }
  origin[0] /= pixel_group;
  extent[0] /= pixel_group;
  if (__builtin_mul_overflow(origin[0], pixel_size, origin.data()) ||
      __builtin_mul_overflow(extent[0], pixel_size, extent.data())) {
    return std::nullopt;
  }
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    return Region::Box(origin, extent, slices_apart != 0 ? slices_apart : rows_apart, 0);
  }
  return Region::Box(origin, extent, rows_apart, slices_apart);
}

std::optional<Region> ImageLayout::Packed() const {
  if (levels == 1) return Pixels({}, Extent(), 0, 0);
  const std::vector<Region> parts = PackedLevels();
  return parts.empty() ? std::nullopt : std::optional(Region::Line(0, parts.back().span().end()));
}

std::vector<Region> ImageLayout::PackedLevels() const {
  std::vector<Region> parts;
  for (uint64_t level = 0, offset = 0; level < levels; ++level) {
    const std::optional<Region> part = LevelOf(*this, level).Packed();
    if (!part || part->size() > kLargest - offset) return {};
    parts.emplace_back(*part).offset = offset;
    offset += part->size();
  }
  return parts;
}

std::optional<Region> ImageLayout::PlaceOf(ImageBox box) const {
  if (levels > 1) {
    const uint64_t level = std::exchange(box.origin[LevelAxis(type)], 0);
    const std::vector<Region> parts = PackedLevels();
    std::optional<Region> place = level < parts.size() ? LevelOf(*this, level).PlaceOf(box) : std::nullopt;
    if (place) place->offset += parts[level].offset;
    return place;
  }
  const Triple origin = {box.origin[0], box.origin[1], box.origin[2]};
  const std::optional<Region> whole = Packed();
  if (!whole || !Contains(origin, box.extent)) return std::nullopt;
  return Pixels(origin, box.extent, whole->row_pitch, type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 0 : whole->slice_pitch);
}

std::optional<ImageBox> ImageLayout::BoxOf(const Region& place) const {
  const std::vector<Region> parts = PackedLevels();
  const auto part = std::ranges::find_if(parts, [&](const Region& one) { return one.span().Contains(place.span()); });
  if (part == parts.end()) return std::nullopt;
  const auto level = static_cast<uint64_t>(part - parts.begin());
  const uint64_t at = place.offset - part->offset;
  ImageBox box{{at % part->row_pitch / pixel_size * pixel_group, at % part->slice_pitch / part->row_pitch,
                at / part->slice_pitch},
               {place.width / pixel_size * pixel_group, place.rows, place.slices}};
  if (place.size() == part->size()) box.extent = LevelOf(*this, level).Extent();
  if (levels > 1) box.origin[LevelAxis(type)] = level;
  return box;
}

size_t ImageLayout::OriginLength() const { return levels > 1 && LevelAxis(type) == 3 ? 4 : 3; }

ImageLayout ImageLayout::Plane(uint64_t index) const {
  const uint64_t step = index == 0 ? 1 : 2;
  return {.format = {static_cast<cl_channel_order>(index == 0 ? CL_R : CL_RG), format.image_channel_data_type},
          .pixel_size = step,
          .width = width / step,
          .height = height / step,
          .row_pitch = row_pitch};
}

bool ImageLayout::Contains(Triple origin, Triple extent) const {
  const Triple whole = Extent();
  for (size_t i = 0; i < whole.size(); ++i) {
    if (!Range{0, whole[i]}.Contains({origin[i], extent[i]})) return false;
  }
  return true;
}

}  // namespace cltape
