#include "cltape/internal/region.h"

#include <limits>

namespace cltape {
namespace {

__extension__ using Wide = unsigned __int128;
constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();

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
  if (__builtin_mul_overflow(origin[0], pixel_size, origin.data()) ||
      __builtin_mul_overflow(extent[0], pixel_size, extent.data())) {
    return std::nullopt;
  }
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    return Region::Box(origin, extent, slices_apart != 0 ? slices_apart : rows_apart, 0);
  }
  return Region::Box(origin, extent, rows_apart, slices_apart);
}

bool ImageLayout::Contains(Triple origin, Triple extent) const {
  const Triple whole = Extent();
  for (size_t i = 0; i < whole.size(); ++i) {
    if (!Range{0, whole[i]}.Contains({origin[i], extent[i]})) return false;
  }
  return true;
}

}  // namespace cltape
