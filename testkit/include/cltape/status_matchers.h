// Checks of a status that print CL_OUT_OF_RESOURCES, where EXPECT_EQ would print -5.
//
//   ASSERT_THAT(api.Finish(queue), cltape::IsSuccess());
//   EXPECT_THAT(api.Finish(nullptr), cltape::IsStatus(CL_INVALID_COMMAND_QUEUE));
#pragma once

#include <gtest/gtest.h>

#include "cltape/opencl.h"

namespace cltape {

testing::Matcher<cl_int> IsStatus(cl_int expected);
testing::Matcher<cl_int> IsSuccess();

}  // namespace cltape
