#include <gtest/gtest-spi.h>

#include "cltape/testkit.h"

namespace cltape {
namespace {

TEST(StatusMatchers, AcceptOnlyTheirStatus) {
  EXPECT_THAT(CL_SUCCESS, IsSuccess());
  EXPECT_THAT(CL_INVALID_VALUE, IsStatus(CL_INVALID_VALUE));
  EXPECT_THAT(CL_INVALID_VALUE, testing::Not(IsSuccess()));
  EXPECT_THAT(CL_SUCCESS, testing::Not(IsStatus(CL_INVALID_VALUE)));
}

TEST(StatusMatchers, NameBothStatuses) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(-5, IsSuccess()), "Expected: is CL_SUCCESS");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(-5, IsSuccess()), "which is CL_OUT_OF_RESOURCES");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(-5, testing::Not(IsStatus(-5))), "isn't CL_OUT_OF_RESOURCES");
}

}  // namespace
}  // namespace cltape
