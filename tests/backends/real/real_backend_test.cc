#include "cltape/real_backend.h"

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "cltape/call.h"
#include "cltape/error.h"

namespace cltape {
namespace {

std::vector<int> Doubled(ICL12& api, std::vector<int> values) {
  cl_device_id device = nullptr;
  EXPECT_EQ(api.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), CL_SUCCESS);
  cl_context context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = api.CreateCommandQueue(context, device, 0, nullptr);
  const size_t count = values.size();
  cl_mem buffer = api.CreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(int), values.data(), nullptr);
  const char* source = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }";
  cl_program program = api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  api.BuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = api.CreateKernel(program, "twice", nullptr);
  api.SetKernelArg(kernel, 0, sizeof buffer, &buffer);
  api.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr);
  cl_event read = nullptr;
  api.EnqueueReadBuffer(queue, buffer, CL_FALSE, 0, count * sizeof(int), values.data(), 0, nullptr, &read);
  EXPECT_EQ(api.WaitForEvents(1, &read), CL_SUCCESS);
  api.ReleaseEvent(read);
  api.ReleaseKernel(kernel);
  api.ReleaseProgram(program);
  api.ReleaseMemObject(buffer);
  api.ReleaseCommandQueue(queue);
  api.ReleaseContext(context);
  return values;
}

std::string OpenError(const std::string& driver) {
  try {
    const RealBackend real(driver);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(RealBackend, RunsAKernelThroughTheLoader) {
  RealBackend real;
  EXPECT_EQ(Doubled(real, {1, 2, 3}), (std::vector{2, 4, 6}));
  EXPECT_NE(real.NativeEntry(Function::kSetKernelArg), nullptr);
}

TEST(RealBackend, RunsAKernelOnADriverWithNoLoader) {
  RealBackend real("libpocl.so.2");
  EXPECT_EQ(Doubled(real, {1, 2, 3}), (std::vector{2, 4, 6}));
}

TEST(RealBackend, WithNoLoaderANullObjectGetsTheLoadersError) {
  RealBackend loader;
  RealBackend pocl("libpocl.so.2");
  for (const FunctionInfo& info : kFunctions) {
    if (info.extension || info.parameters.empty() || info.Has(Role::kCallback) || info.returns == Returns::kFunction)
      continue;
    if (info.version > 30) continue;  // The system's loader may lack it.
    Call expected(info.id);
    Call call(info.id);
    Invoke(loader, expected);
    Invoke(pocl, call);
    EXPECT_EQ(call.status(), expected.status()) << info.name;
  }
}

TEST(RealBackend, SaysWhyADriverCannotBeUsed) {
  EXPECT_TRUE(
      OpenError("/nonexistent/libmali.so").starts_with("cannot open the OpenCL driver /nonexistent/libmali.so: "));
  EXPECT_NE(OpenError("libm.so.6").find("libm.so.6 is not an OpenCL library"), std::string::npos);
}

// The statuses of a function that one of the fake's platforms has, and of two that neither has.
std::string ProbeFakePlatforms(RealBackend& real) {
  std::array<cl_platform_id, 2> platforms{};
  real.GetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  std::map<std::string, std::string> results;
  for (cl_platform_id platform : platforms) {
    std::array<char, 8> name{};
    real.GetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    auto* device = reinterpret_cast<cl_device_id>(platform);
    cl_int created = CL_SUCCESS;
    real.CreateContext(nullptr, 1, &device, nullptr, nullptr, &created);
    for (const cl_int status : {real.UnloadPlatformCompiler(platform), real.RetainDevice(device), created}) {
      results[name.data()] += ' ' + std::to_string(status);
    }
  }
  return "old" + results["old"] + ", new" + results["new"];
}

constexpr const char* kProbed = "old -59 -59 -59, new 0 -59 -59";

TEST(RealBackend, AFunctionThatADriverLacksIsAnInvalidOperationAndIsNamedOnce) {
  RealBackend real(FAKE_ICD);
  testing::internal::CaptureStderr();
  EXPECT_EQ(ProbeFakePlatforms(real), kProbed);
  const std::string messages = testing::internal::GetCapturedStderr();
  EXPECT_NE(messages.find("the OpenCL driver has no clRetainDevice;"), std::string::npos) << messages;
  EXPECT_EQ(messages.find("clRetainDevice"), messages.rfind("clRetainDevice")) << messages;
}

// A loader looks for drivers once in a process, so these run in a new one.
class RealBackendDeathTest : public testing::Test {
 protected:
  RealBackendDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(RealBackendDeathTest, AFunctionThatADriverBehindTheLoaderLacksIsAnInvalidOperation) {
  const auto probe = [] {
    setenv("OCL_ICD_VENDORS", FAKE_ICD, 1);    // ocl-icd
    setenv("OCL_ICD_FILENAMES", FAKE_ICD, 1);  // Khronos's loader
    RealBackend real;
    std::fputs(ProbeFakePlatforms(real).c_str(), stderr);
    std::exit(0);
  };
  EXPECT_EXIT(probe(), testing::ExitedWithCode(0), kProbed);
}

TEST_F(RealBackendDeathTest, WithNoPlatformItSaysOnceWhatToInstall) {
  const auto ask_twice = [] {
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    RealBackend real;
    cl_uint count = 0;
    real.GetPlatformIDs(0, nullptr, &count);
    std::exit(real.GetPlatformIDs(0, nullptr, &count) == CL_PLATFORM_NOT_FOUND_KHR ? 0 : 1);
  };
  EXPECT_EXIT(ask_twice(), testing::ExitedWithCode(0), "^cltape: [^\n]*no platform[^\n]*pocl-opencl-icd[^\n]*\n$");
}

}  // namespace
}  // namespace cltape
