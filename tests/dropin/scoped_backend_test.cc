#include <gtest/gtest.h>

#include <optional>
#include <thread>

#include "cltape/cltape.h"
#include "support/scratch_folder.h"

namespace cltape {
namespace {

std::string PlatformName() {
  cl_platform_id platform = nullptr;
  std::array<char, 256> name{};
  clGetPlatformIDs(1, &platform, nullptr);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  return name.data();
}

int RoundTrip(int value) {
  cl_device_id device = nullptr;
  clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
  int result = 0;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return result;
}

TEST(ScopedBackend, TakesOverFromTheRealDriverAndGivesBack) {
  const std::string real = PlatformName();
  EXPECT_NE(real, "");
  {
    StubBackend stub;
    const ScopedBackend route(stub);
    EXPECT_EQ(PlatformName(), "cltape stub");
  }
  EXPECT_EQ(PlatformName(), real);
}

TEST(ScopedBackend, TheLatestLiveScopeGetsTheCallsOfAllThreads) {
  std::array<StubBackend, 3> stubs;
  std::array<std::optional<ScopedBackend>, 3> scopes;
  for (size_t i = 0; i < stubs.size(); ++i) scopes[i].emplace(stubs[i]);
  scopes[1].reset();
  std::thread([] { clFlush(nullptr); }).join();
  scopes[2].reset();
  clFinish(nullptr);
  EXPECT_EQ(stubs[0].calls().at(0).function, Function::kFinish);
  EXPECT_TRUE(stubs[1].calls().empty());
  EXPECT_EQ(stubs[2].calls().at(0).function, Function::kFlush);
}

TEST(ScopedBackend, TakesAnOlderInterfaceAndLetsNoExceptionOut) {
  struct Throwing : ICL10 {
    cl_int Finish(cl_command_queue /*queue*/) override { throw Error("on fire"); }
    cl_int Flush(cl_command_queue /*queue*/) override { throw 1; }
  } fake;
  const ScopedBackend route(fake);
  testing::internal::CaptureStderr();
  EXPECT_EQ(clFinish(nullptr), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(std::uncaught_exceptions(), 0);
  EXPECT_EQ(clFlush(nullptr), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(clRetainDevice(nullptr), CL_INVALID_OPERATION);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("on fire"), std::string::npos);
}

TEST(ScopedBackend, ADriversOwnCallsGoBackToItEvenWhenItIsCalledDirectly) {
  StubBackend stub;
  const ScopedBackend route(stub);
  RealBackend vendor(FAKE_VENDOR);
  const auto reached = [&] {
    cl_uint count = 0;
    vendor.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    return count;
  };
  const cl_uint before = reached();
  vendor.Finish(nullptr);
  vendor.BuildProgram(
      nullptr, 0, nullptr, "", [](cl_program program, void*) { clRetainProgram(program); }, nullptr);
  EXPECT_EQ(reached(), before + 3);
  ASSERT_EQ(stub.calls().size(), 1U);
  EXPECT_EQ(stub.calls()[0].function, Function::kRetainProgram);
}

TEST(ScopedBackend, RecordsPlainCallsOnTheRealDriverAndReplaysThem) {
  const test::ScratchFolder folder;
  {
    RealBackend real;
    Recorder recorder(real, folder / "t.cltape");
    const ScopedBackend route(recorder);
    EXPECT_EQ(RoundTrip(42), 42);
    recorder.Close();
  }
  Replayer replayer(folder / "t.cltape");
  const ScopedBackend route(replayer);
  EXPECT_EQ(RoundTrip(42), 42);
  EXPECT_NO_THROW(replayer.Verify());
}

}  // namespace
}  // namespace cltape
