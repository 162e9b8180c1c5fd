// A program that is written for OpenCL 1.2 has no names for newer queries and types.
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120

#include <gtest/gtest.h>

#include "cltape/raii.h"
#include "cltape/stub_backend.h"

#ifdef CL_VERSION_2_0
#error "cltape's headers have raised the program's target version"
#endif

namespace cltape::test {
namespace {

TEST(OldTarget, AProgramForOpenCl12HasTheObjectsToo) {
  StubBackend stub;
  const Buffer<int> buffer(Context(stub), 3);
  EXPECT_EQ(buffer.Info<CL_MEM_SIZE>(), 3 * sizeof(int));
}

}  // namespace
}  // namespace cltape::test
