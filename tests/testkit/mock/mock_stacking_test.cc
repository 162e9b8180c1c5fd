// A mock above and beneath other layers and backends.
#include "mock_bench.h"
#include "support/scratch_folder.h"

namespace cltape {
namespace {

using testing::_;
using testing::NiceMock;

// No call of this program shows the kernel's name, so a mock has to ask for it.
void LaunchUnnamed(ICL12& api) {
  cl_context context = api.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  cl_device_id device = nullptr;
  api.GetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr);
  cl_command_queue queue = api.CreateCommandQueue(context, device, 0, nullptr);
  const char* source = "kernel void blur() {}";
  cl_program program = api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  api.BuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  cl_kernel kernel = nullptr;
  api.CreateKernelsInProgram(program, 1, &kernel, nullptr);
  EXPECT_THAT(api.EnqueueTask(queue, kernel, 0, nullptr, nullptr), IsSuccess());
  api.Finish(queue);
}

void ExpectBlur(NiceMock<MockBackend>& mock) { EXPECT_CALL(mock, EnqueueTask(_, KernelNamed("blur"), _, _, _)); }

void RecordLaunch(ICL10& backend, const std::string& trace) {
  Recorder recorder(backend, trace);
  LaunchUnnamed(recorder);
  recorder.Close();
}

class MockInAStack : public testing::Test {
 protected:
  test::ScratchFolder folder;
  const std::string trace = folder / "t.cltape";
  StubBackend stub;
};

TEST_F(MockInAStack, NamesKernelsInAReplayOfATraceThatWasMadeWithoutIt) {
  RecordLaunch(stub, trace);
  Replayer replayer(trace);
  NiceMock<MockBackend> mock(replayer);
  ExpectBlur(mock);
  LaunchUnnamed(mock);
  EXPECT_NO_THROW(replayer.Verify());
}

TEST_F(MockInAStack, AReplayExcusesTheQueriesOfLayersAndNotThoseOfTheProgram) {
  RecordLaunch(stub, trace);
  Replayer replayer(trace);
  RecordLaunch(replayer, folder / "again.cltape");
  EXPECT_NO_THROW(replayer.Verify());

  Replayer strict(trace);
  cl_context context = strict.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  size_t size = 0;
  EXPECT_THAT(strict.GetContextInfo(context, CL_CONTEXT_PROPERTIES, 0, nullptr, &size), IsStatus(CL_INVALID_OPERATION));
}

TEST_F(MockInAStack, ItsOwnQueriesUseUpNoFault) {
  FaultInjector faults(stub);
  faults.Fail(Function::kGetKernelInfo, CL_OUT_OF_RESOURCES, {.nth = 1});
  NiceMock<MockBackend> mock(faults);
  ExpectBlur(mock);
  LaunchUnnamed(mock);
  EXPECT_THAT(mock.GetKernelInfo(nullptr, CL_KERNEL_NUM_ARGS, 0, nullptr, nullptr), IsStatus(CL_OUT_OF_RESOURCES));
}

TEST_F(MockInAStack, ARecordersOwnQueriesMeetNoExpectation) {
  NiceMock<MockBackend> mock;
  EXPECT_CALL(mock, GetContextInfo).Times(1);
  EXPECT_CALL(mock, GetDeviceInfo).Times(0);
  EXPECT_CALL(mock, GetKernelInfo).Times(0);
  RecordLaunch(mock, trace);
}

TEST_F(MockInAStack, MayLieOverAnotherMock) {
  NiceMock<MockBackend> inner;
  NiceMock<MockBackend> outer(inner);
  EXPECT_CALL(inner, GetKernelInfo).Times(0);
  ExpectBlur(inner);
  ExpectBlur(outer);
  LaunchUnnamed(outer);
}

using MockInAFixture = SimulatorTest;

TEST_F(MockInAFixture, TakesPlainCallsAndPassesThemToTheFixture) {
  NiceMock<MockBackend> mock(api());
  const ScopedBackend route(mock);
  EXPECT_CALL(mock, CreateContextFromType);
  cl_context context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  EXPECT_THAT(leak_checker().leaks(), testing::SizeIs(1));
  clReleaseContext(context);
}

}  // namespace
}  // namespace cltape
