#include "analysis/reports/file_name.h"

#include <gtest/gtest.h>

namespace cltape {
namespace {

TEST(SafeFileNames, AreNeverPaths) {
  EXPECT_EQ(SafeFileName("blur_3x3-v2.cl"), "blur_3x3-v2.cl");
  EXPECT_EQ(SafeFileName("../../etc/x"), "_._.._etc_x");
  EXPECT_EQ(SafeFileName(".."), "_.");
  EXPECT_EQ(SafeFileName(""), "_");
  EXPECT_EQ(SafeFileName(std::string_view("a\0\n\\\"\xff", 6)), "a_____");
  EXPECT_EQ(SafeFileName(std::string(300, 'k')), std::string(100, 'k'));
}

}  // namespace
}  // namespace cltape
