// Where the bytes of a line, a rectangle, a box or an image lie.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "cltape/opencl.h"
#include "cltape/range.h"

namespace cltape {

using Triple = std::array<uint64_t, 3>;

// Rows of `width` bytes. Its packed form has the rows one after another, without what lies between.
struct Region {
  uint64_t offset = 0;
  uint64_t width = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  static Region Line(uint64_t offset, uint64_t size) { return {offset, size, 1, 1, size, size}; }

  // The arguments of clEnqueue*Rect, where a pitch of 0 means tight. None if the region is empty, its
  // rows overlap, or it runs past 64 bits.
  static std::optional<Region> Box(Triple origin, Triple extent, uint64_t row_pitch, uint64_t slice_pitch);

  uint64_t size() const { return width * rows * slices; }
  Range span() const { return {offset, (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width}; }

  // Calls visit(offset, packed offset, size) for each unbroken run of the packed bytes `part`.
  template <typename Visit>
  void ForEachRun(Range part, const Visit& visit) const {
    if (span().size == size()) return visit(offset + part.offset, part.offset, part.size);
    for (uint64_t at = part.offset; at < part.end();) {
      const uint64_t row = at / width;
      const uint64_t run = std::min(width - at % width, part.end() - at);
      visit(offset + row / rows * slice_pitch + row % rows * row_pitch + at % width, at, run);
      at += run;
    }
  }

  // Its first byte at or after `from`.
  std::optional<uint64_t> NextByte(uint64_t from) const;

  bool operator==(const Region&) const = default;
};

// The first byte that two sets have in common. Each has a NextByte() like that of a Region.
template <typename A, typename B>
std::optional<uint64_t> FirstCommonByte(const A& a, const B& b) {
  for (std::optional<uint64_t> at = a.NextByte(0); at;) {
    const std::optional<uint64_t> other = b.NextByte(*at);
    if (!other || other == at) return other;
    at = a.NextByte(*other);
  }
  return std::nullopt;
}

// The `origin` and the `region` of a command. The number after an origin's coordinates is the mip level.
struct ImageBox {
  std::array<uint64_t, 4> origin = {};
  Triple extent = {};
};

struct ImageLayout {
  cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D;
  cl_image_format format = {};
  uint64_t pixel_size = 0;
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t depth = 0;
  uint64_t array_size = 0;
  uint64_t row_pitch = 0;  // Of the host_ptr or the buffer that it was made from; 0 for tight.
  uint64_t slice_pitch = 0;
  uint64_t levels = 1;
  uint64_t pixel_group = 1;          // So many pixels of a row share `pixel_size` bytes.
  bool planar = false;               // YUV 4:2:0: half as many rows of chroma follow those of the pixels.
  bool stored_by_row_pitch = false;  // Of a 1D array: the driver ignores `slice_pitch`.

  // The `region` argument that covers the whole image, or its first level.
  Triple Extent() const;

  // Pixels in memory with the given pitches. The images of a 1D array are a slice pitch apart.
  std::optional<Region> Pixels(Triple origin, Triple extent, uint64_t rows_apart, uint64_t slices_apart) const;

  // All pixels, with the image's own pitches.
  std::optional<Region> Whole() const { return Pixels({}, Extent(), row_pitch, stored_by_row_pitch ? 0 : slice_pitch); }

  // All pixels with no gaps, one level after another; each level's part of that; and a box's part.
  std::optional<Region> Packed() const;
  std::vector<Region> PackedLevels() const;
  std::optional<Region> PlaceOf(ImageBox box) const;

  // The box whose part that is. None if it spans levels.
  std::optional<ImageBox> BoxOf(const Region& place) const;

  // How many numbers an origin has.
  size_t OriginLength() const;

  // cl_intel_planar_yuv says what commands do to the planes of NV12, but not to the image itself.
  bool OnlyByPlanes() const { return planar && format.image_channel_order == CL_NV12_INTEL; }

  // Of a planar image: the luma for 0, and else the pairs of chroma.
  ImageLayout Plane(uint64_t index) const;

  bool Contains(Triple origin, Triple extent) const;
};

}  // namespace cltape
