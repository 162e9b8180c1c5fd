#include "analysis/rerun/rerun_elements.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace cltape::rerun {
namespace {

template <typename T>
Element ElementOf(const char* type, T value) {
  return {ParseElementType(type).value_or(ElementType{}), reinterpret_cast<const char*>(&value)};
}

TEST(RerunElements, UlpsCountAcrossZeroAndNeverReachInfinity) {
  const float least = std::numeric_limits<float>::denorm_min();
  EXPECT_TRUE(ElementOf("float", least).Tolerates(ElementOf("float", -least), {.ulp = 2}));
  EXPECT_FALSE(ElementOf("float", least).Tolerates(ElementOf("float", -least), {.ulp = 1}));
  EXPECT_FALSE(ElementOf("float", 0.0F).Tolerates(ElementOf("float", -0.0F), {}));
  EXPECT_FALSE(ElementOf("float4", std::numeric_limits<float>::max())
                   .Tolerates(ElementOf("float4", INFINITY), {.ulp = 9, .relative = 9}));
}

TEST(RerunElements, ANanEqualsOnlyAnotherNan) {
  EXPECT_TRUE(ElementOf("double", std::nan("1")).Tolerates(ElementOf("double", -std::nan("2")), {}));
  EXPECT_FALSE(ElementOf("double", 1.0).Tolerates(ElementOf("double", std::nan("")), {.relative = 1e300}));
}

TEST(RerunElements, IntegersHaveNoTolerance) {
  EXPECT_FALSE(ElementOf("int", 1000).Tolerates(ElementOf("int", 1001), {.ulp = 5, .relative = 1}));
  EXPECT_EQ(ElementOf("long", INT64_MAX).DistanceTo(ElementOf("long", INT64_MAX - 1)), 1);
  EXPECT_EQ(ElementOf("char", int8_t{-3}).ToString(), "-3");
}

TEST(RerunElements, HalvesAndNormalizedPixelsHaveTheirValues) {
  EXPECT_EQ(ElementOf("half", uint16_t{0xc100}).value(), -2.5);
  EXPECT_EQ(ElementOf("half", uint16_t{1}).value(), std::ldexp(1, -24));
  EXPECT_FALSE(ElementOf("half", uint16_t{0x7c00}).finite());
  const ElementType unorm = PixelFormat({CL_RGBA, CL_UNORM_INT8}).element;
  EXPECT_EQ(Element(unorm, "\xff").value(), 1);
  EXPECT_TRUE(Element(unorm, "\xff").Tolerates(Element(unorm, "\xfe"), {.ulp = 1}));
  EXPECT_FALSE(Element(unorm, "\xff").Tolerates(Element(unorm, "\xfd"), {.ulp = 1}));
}

}  // namespace
}  // namespace cltape::rerun
