// A program that is written for OpenCL 1.2 sees fewer of the headers' types.
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120

#include <gtest/gtest.h>

#include "cltape/logger.h"
#include "cltape/real_backend.h"
#include "cltape/stub_backend.h"

#ifdef CL_VERSION_2_0
#error "cltape's headers have raised the program's target version"
#endif

namespace cltape {
namespace {

TEST(OldTarget, AProgramForOpenCl12UsesTheSameLibrary) {
  StubBackend stub;
  ICL12& api = stub;
  cl_uint count = 0;
  EXPECT_EQ(api.GetPlatformIDs(0, nullptr, &count), CL_SUCCESS);
  EXPECT_EQ(count, 1U);
}

}  // namespace
}  // namespace cltape
