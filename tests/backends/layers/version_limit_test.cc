#include "cltape/version_limit.h"

#include <gmock/gmock.h>

#include <array>

#include "backends/stub_fixture.h"
#include "cltape/error.h"

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

class VersionLimitTest : public StubTest {
 protected:
  std::string Text(ICL10& api, cl_device_info query) {
    std::array<char, 256> text{};
    EXPECT_EQ(api.GetDeviceInfo(device, query, text.size(), text.data(), nullptr), CL_SUCCESS);
    return text.data();
  }
  cl_int Query(ICL10& api, cl_device_info query) {
    size_t size = 0;
    return api.GetDeviceInfo(device, query, 0, nullptr, &size);
  }
};

TEST_F(VersionLimitTest, ThePlatformAndTheDeviceReportTheOlderVersion) {
  VersionLimit limit(stub, "1.1");
  const std::string own = Text(stub, CL_DEVICE_VERSION);
  ASSERT_THAT(own, StartsWith("OpenCL 3.0 "));
  EXPECT_EQ(Text(limit, CL_DEVICE_VERSION), "OpenCL 1.1" + own.substr(10));
  EXPECT_THAT(Text(limit, CL_DEVICE_OPENCL_C_VERSION), StartsWith("OpenCL C 1.1 "));
  std::array<char, 256> text{};
  limit.GetPlatformInfo(nullptr, CL_PLATFORM_VERSION, text.size(), text.data(), nullptr);
  EXPECT_THAT(text.data(), StartsWith("OpenCL 1.1 "));
  EXPECT_EQ(limit.GetDeviceInfo(device, CL_DEVICE_VERSION, 4, text.data(), nullptr), CL_INVALID_VALUE);

  VersionLimit higher(static_cast<ICL10&>(limit), "2.0");
  EXPECT_THAT(Text(higher, CL_DEVICE_VERSION), StartsWith("OpenCL 1.1 "));
}

TEST_F(VersionLimitTest, ANewerFunctionFailsAndIsNamedOnce) {
  VersionLimit limit(stub, "1.2");
  EXPECT_EQ(limit.EnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_NO_THROW(limit.Verify());
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) {
    cl_int error = CL_SUCCESS;
    EXPECT_EQ(limit.CreateCommandQueueWithProperties(context, device, nullptr, &error), nullptr);
    EXPECT_EQ(error, CL_INVALID_OPERATION);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "cltape: clCreateCommandQueueWithProperties needs OpenCL 2.0, and the device is limited to 1.2; the call "
            "fails\n");
  EXPECT_THAT(stub.calls(Function::kCreateCommandQueueWithProperties), ElementsAre());
  EXPECT_THAT(limit.refused(), ElementsAre(Function::kCreateCommandQueueWithProperties));
  EXPECT_THAT([&] { limit.Verify(); }, ThrowsMessage<Error>(StartsWith("clCreateCommandQueueWithProperties needs")));
}

TEST_F(VersionLimitTest, ANewerQueryIsAnInvalidValue) {
  VersionLimit limit(stub, "1.2");
  for (const cl_device_info query : {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_NUMERIC_VERSION, CL_DEVICE_PIPE_SUPPORT}) {
    EXPECT_EQ(Query(stub, query), CL_SUCCESS);
    EXPECT_EQ(Query(limit, query), CL_INVALID_VALUE);
  }
  for (const cl_device_info query : {CL_DEVICE_PRINTF_BUFFER_SIZE, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_NAME}) {
    EXPECT_EQ(Query(limit, query), CL_SUCCESS);
  }
}

TEST_F(VersionLimitTest, ANewerLanguageIsRefused) {
  const char* source = "kernel void k() {}";
  cl_program program = stub.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  VersionLimit limit(stub, "2.1");
  const auto build = [&](const char* options) {
    return limit.BuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  };
  EXPECT_EQ(build(nullptr), CL_SUCCESS);
  EXPECT_EQ(build("-w -cl-std=CL2.0"), CL_SUCCESS);
  EXPECT_EQ(build("-cl-std=CL3.0 -w"), CL_INVALID_BUILD_OPTIONS);
}

TEST_F(VersionLimitTest, AVersionThatNeverWasIsRefused) {
  for (const char* version : {"1.3", "12", "", "1.2.0"}) {
    EXPECT_THAT([&] { const VersionLimit limit(stub, version); }, ThrowsMessage<Error>(HasSubstr("no version")));
  }
}

}  // namespace
}  // namespace cltape
