#include "model/layout/pixel_format.h"

#include <gtest/gtest.h>

#include <cmath>

namespace cltape {
namespace {

using namespace std::string_literals;

TEST(PixelFormat, PackedFormatsHaveOneSizeForAllChannels) {
  EXPECT_EQ(PixelFormat({CL_RGBA, CL_FLOAT}).size, 16U);
  EXPECT_EQ(PixelFormat({CL_RG, CL_HALF_FLOAT}).size, 4U);
  EXPECT_EQ(PixelFormat({CL_RGB, CL_UNORM_SHORT_565}).size, 2U);
  EXPECT_EQ(PixelFormat({CL_RGBx, CL_UNORM_INT_101010}).size, 4U);
  EXPECT_EQ(PixelFormat({CL_RGBA, 0}).size, 0U);
  EXPECT_EQ(PixelFormat({0, CL_FLOAT}).size, 0U);
}

TEST(PixelFormat, APackedTypeGoesOnlyWithItsOwnOrder) {
  EXPECT_TRUE(PixelFormat({CL_RGBx, CL_UNORM_SHORT_555}).valid);
  EXPECT_TRUE(PixelFormat({CL_RGBA, CL_UNORM_INT_101010_2}).valid);
  EXPECT_FALSE(PixelFormat({CL_R, CL_UNORM_INT_101010_2}).valid);
  EXPECT_FALSE(PixelFormat({CL_RGBA, CL_UNORM_SHORT_565}).valid);
  EXPECT_FALSE(PixelFormat({CL_RGB, CL_FLOAT}).valid);
  EXPECT_FALSE(PixelFormat({CL_RGB, CL_UNORM_SHORT_565}).convertible());
}

TEST(PixelFormat, StoresRoundToEvenAndSaturate) {
  EXPECT_EQ(PixelFormat({CL_BGRA, CL_UNORM_INT8}).Pixel({2, 0.5, -1, NAN}), "\x00\x80\xff\x00"s);
  EXPECT_EQ(PixelFormat({CL_RG, CL_SNORM_INT8}).Pixel({-2, 1}), "\x80\x7f");
  EXPECT_EQ(PixelFormat({CL_RA, CL_SIGNED_INT16}).Pixel({-40000, 0, 0, 40000}), "\x00\x80\xff\x7f"s);
  EXPECT_EQ(PixelFormat({CL_R, CL_UNSIGNED_INT32}).Pixel({4294967295.0}), "\xff\xff\xff\xff");
  EXPECT_EQ(PixelFormat({CL_R, CL_HALF_FLOAT}).Pixel({1}), "\x00\x3c"s);
}

TEST(PixelFormat, LoadsSupplyTheChannelsThatAreNotStored) {
  EXPECT_EQ(PixelFormat({CL_R, CL_SNORM_INT8}).Load("\x80"), (Color{-1, 0, 0, 1}));
  EXPECT_EQ(PixelFormat({CL_INTENSITY, CL_UNORM_INT8}).Load("\x33"), (Color{0.2, 0.2, 0.2, 0.2}));
  EXPECT_EQ(PixelFormat({CL_A, CL_SIGNED_INT8}).Load("\xfe"), (Color{0, 0, 0, -2}));
}

TEST(PixelFormat, AFillColorHasTheTypeOfTheImagesFunctions) {
  const std::string ones(16, '\xff');
  EXPECT_EQ(PixelFormat({CL_R, CL_SIGNED_INT8}).FillColor(ones)[3], -1);
  EXPECT_EQ(PixelFormat({CL_R, CL_UNSIGNED_INT8}).FillColor(ones)[3], 4294967295.0);
  EXPECT_TRUE(std::isnan(PixelFormat({CL_R, CL_UNORM_INT8}).FillColor(ones)[3]));
  EXPECT_EQ(PixelFormat({CL_DEPTH, CL_FLOAT}).color_size, sizeof(float));
}

}  // namespace
}  // namespace cltape
