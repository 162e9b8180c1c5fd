// The library, tested in each way. docs/testing.md says which to choose when.
#include "blur.h"

#include <cltape/testkit.h>

namespace blur {
namespace {

using cltape::Function;
using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Image kDot = {3, {0, 0, 0, 0, 36, 0, 0, 0, 0}};
const auto kBlurredDot = testing::Pointwise(testing::FloatEq(), std::vector<float>{9, 6, 9, 6, 4, 6, 9, 6, 9});

TEST(OnTheStub, ReturnsWhatTheDeviceGives) {
  cltape::StubBackend stub;
  stub.SetReadValues<float>({1, 2});
  EXPECT_THAT(Blur(stub, {2, {0, 0}}, 1), ElementsAre(1, 2));
}

TEST(OnAMock, LaunchesOnceOverTheWholeImage) {
  testing::NiceMock<cltape::MockBackend> mock;
  EXPECT_CALL(mock, EnqueueNDRangeKernel(_, cltape::HasArg(2, 5), _, _, cltape::WorkSizeIs(3, 1), _, _, _, _));
  Blur(mock, {3, {1, 2, 3}}, 5);
}

using OnTheSimulator = cltape::SimulatorTest;
TEST_F(OnTheSimulator, SpreadsADot) { EXPECT_THAT(Blur(api(), kDot, 1), kBlurredDot); }

using OnTape = cltape::TapeTest;
TEST_F(OnTape, SpreadsADot) { EXPECT_THAT(Blur(api(), kDot, 1), kBlurredDot); }

TEST(WithAFault, TheErrorHasTheBuildLog) {
  cltape::StubBackend stub;
  cltape::FaultInjector faults(stub);
  faults.FailBuild("blur.cl:3: too many registers");
  EXPECT_THAT([&] { Blur(faults, kDot, 1); }, ThrowsMessage<cltape::Error>(HasSubstr("too many registers")));
}

TEST(OnAnOldDevice, NeedsOnlyOpenCl11) {
  cltape::StubBackend stub;
  cltape::VersionLimit old_device(stub, "1.1");
  cltape::LeakChecker checker(old_device);
  Blur(checker, kDot, 1);
  EXPECT_THAT(old_device.refused(), testing::IsEmpty());
  EXPECT_THAT(checker.leaks(), testing::IsEmpty());
}

TEST(InASweep, CleansUpAfterAnyFailure) {
  cltape::Simulator device;
  EXPECT_TRUE(cltape::SurvivesFaults(device, [](cltape::Backend& api) { Blur(api, kDot, 1); }));
}

TEST(InASweep, APlantedLeakIsFound) {
  const auto leaky = [](cltape::Backend& api) {
    const cltape::Context context(api);
    cl_mem scratch = api.CreateBuffer(context.handle(), CL_MEM_READ_WRITE, 64, nullptr, nullptr);
    if (scratch == nullptr) return false;
    Blur(api, kDot, 1);  // If it throws, nothing releases the buffer.
    return api.ReleaseMemObject(scratch) == CL_SUCCESS;
  };
  cltape::StubBackend stub;
  const cltape::SweepReport report = cltape::SweepFaults(stub, leaky, {.only = {Function::kBuildProgram}});
  ASSERT_EQ(report.findings.size(), 1U) << report;
  EXPECT_THAT(report.findings[0].details, ElementsAre(HasSubstr("leak: buffer#1 was never released")));
}

// The rest call no cltape: they reach the test's backend because it links cltape::opencl.

TEST_F(OnTheSimulator, SpreadsADotWithHpp) { EXPECT_THAT(BlurWithHpp(kDot, 1), kBlurredDot); }
TEST_F(OnTape, SpreadsADotWithHpp) { EXPECT_THAT(BlurWithHpp(kDot, 1), kBlurredDot); }

TEST(InASweep, CleansUpAfterAnyFailureWithHpp) {
  cltape::StubBackend stub;
  EXPECT_TRUE(cltape::SurvivesFaults(stub, [](cltape::Backend& /*api*/) { BlurWithHpp(kDot, 1); }));
}

TEST(WithDlopen, FindsTheGpu) {
  cltape::Simulator device(cltape::DeviceProfile::Named("nvidia-h200"));
  const cltape::ScopedBackend route(device);
  EXPECT_EQ(FindGpu(), "NVIDIA H200");
}

}  // namespace
}  // namespace blur
