#include "cltape/internal/region.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "model/layout/packing.h"

namespace cltape {
namespace {

constexpr uint64_t kHuge = uint64_t{1} << 62;

std::vector<uint64_t> OffsetsOf(const Region& region, Range part) {
  std::vector<uint64_t> offsets;
  region.ForEachRun(part, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    EXPECT_EQ(packed, part.offset + offsets.size());
    for (uint64_t i = 0; i < size; ++i) offsets.push_back(offset + i);
  });
  return offsets;
}

TEST(Region, EveryPartOfABoxLiesWhereTheSpecificationsFormulaPutsIt) {
  for (const auto& [row_pitch, slice_pitch] : {std::pair<uint64_t, uint64_t>{0, 0}, {5, 0}, {0, 12}, {7, 35}}) {
    const uint64_t row = row_pitch != 0 ? row_pitch : 3;
    const uint64_t slice = slice_pitch != 0 ? slice_pitch : 2 * row;
    std::vector<uint64_t> all(12);
    for (uint64_t i = 0; i < 12; ++i) all[i] = (3 + i / 6) * slice + (2 + i / 3 % 2) * row + 1 + i % 3;
    const Region box = Region::Box({1, 2, 3}, {3, 2, 2}, row_pitch, slice_pitch).value();
    EXPECT_EQ(box.span(), (Range{all.front(), all.back() + 1 - all.front()}));
    for (uint64_t begin = 0; begin < all.size(); ++begin) {
      for (uint64_t end = begin + 1; end <= all.size(); ++end) {
        EXPECT_EQ(OffsetsOf(box, {begin, end - begin}), std::vector(all.begin() + begin, all.begin() + end));
      }
    }
  }
}

TEST(Region, EmptyAndSelfOverlappingBoxesAreNone) {
  EXPECT_FALSE(Region::Box({}, {4, 0, 1}, 0, 0));
  EXPECT_FALSE(Region::Box({}, {4, 2, 1}, 3, 0));
  EXPECT_FALSE(Region::Box({}, {4, 2, 2}, 4, 7));
}

TEST(Region, BoxesThatWouldWrapAroundAreNone) {
  EXPECT_FALSE(Region::Box({~uint64_t{0}, 0, 0}, {2, 1, 1}, 0, 0));
  EXPECT_FALSE(Region::Box({}, {kHuge, 4, 1}, 0, 0));
  EXPECT_FALSE(Region::Box({}, {kHuge, kHuge, kHuge}, 0, 0));
  EXPECT_FALSE(Region::Box({0, 4, 0}, {1, 1, 1}, kHuge, 0));
  EXPECT_FALSE(Region::Box({0, 0, 4}, {1, 1, 1}, 1, kHuge));
  EXPECT_FALSE((ImageLayout{.pixel_size = 16, .width = kHuge, .height = 1}.Whole()));
  EXPECT_FALSE((Range{0, 8}.Contains({~uint64_t{0}, 2})));
  EXPECT_FALSE((Range{0, 8}.Contains({4, ~uint64_t{0}})));
}

TEST(ImageLayout, EachTypeUsesItsOwnDimensionsAndPitches) {
  struct Case {
    cl_mem_object_type type;
    Triple extent;
    uint64_t padded_span;
  };
  for (const Case& one : {Case{CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}, 20},
                          {CL_MEM_OBJECT_IMAGE1D_BUFFER, {5, 1, 1}, 20},
                          {CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 7, 1}, 6 * 128 + 20},
                          {CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}, 2 * 32 + 20},
                          {CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 3, 7}, 6 * 128 + 2 * 32 + 20},
                          {CL_MEM_OBJECT_IMAGE3D, {5, 3, 2}, 128 + 2 * 32 + 20}}) {
    SCOPED_TRACE(one.type);
    ImageLayout image{.type = one.type, .pixel_size = 4, .width = 5, .height = 3, .depth = 2, .array_size = 7};
    const uint64_t bytes = 4 * one.extent[0] * one.extent[1] * one.extent[2];
    EXPECT_EQ(image.Extent(), one.extent);
    EXPECT_EQ(image.Whole().value().span().size, bytes);
    image.row_pitch = 32;
    image.slice_pitch = 128;
    EXPECT_EQ(image.Whole().value().size(), bytes);
    EXPECT_EQ(image.Whole().value().span().size, one.padded_span);
    EXPECT_TRUE(image.Contains({}, one.extent));
    for (const Triple& origin : {Triple{1, 0, 0}, Triple{0, 1, 0}, Triple{0, 0, 1}}) {
      EXPECT_FALSE(image.Contains(origin, one.extent));
    }
  }
}

TEST(Region, PackingLeavesOutTheGapsAndUnpackingPutsThemBack) {
  const Region box = Region::Box({1, 0, 0}, {3, 3, 1}, 10, 0).value();
  EXPECT_EQ(Packed({{0, 2}, {3, 9}, {23, 50}}, box), (Ranges{{0, 1}, {2, 2}, {8, 1}}));
  EXPECT_EQ(Unpacked({{2, 2}, {8, 5}}, box), (Ranges{{3, 1}, {11, 1}, {23, 1}}));
}

TEST(Region, TheNextByteSkipsTheGapsBetweenRowsAndSlices) {
  const Region box = Region::Box({1, 2, 3}, {3, 2, 2}, 7, 35).value();
  const std::vector<uint64_t> all = OffsetsOf(box, {0, box.size()});
  for (uint64_t from = 0; from <= all.back(); ++from)
    EXPECT_EQ(box.NextByte(from), *std::ranges::lower_bound(all, from));
  EXPECT_EQ(box.NextByte(all.back() + 1), std::nullopt);
  EXPECT_EQ(FirstCommonByte(box, Region::Line(123, 5)), 127U);
  EXPECT_EQ(FirstCommonByte(box, Region::Box({4, 2, 3}, {3, 2, 2}, 7, 35).value()), std::nullopt);
}

}  // namespace
}  // namespace cltape
