#include <array>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <thread>

#include "mock_bench.h"
#include "support/process.h"

namespace cltape {
namespace {

using testing::_;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::Return;

class MockTest : public testing::Test, public MockBench {};

TEST_F(MockTest, AloneItGivesDistinctHandlesAndWritesEveryOutput) {
  cl_int status = CL_INVALID_VALUE;
  cl_mem other = mock.CreateBuffer(context, 0, 8, nullptr, &status);
  EXPECT_THAT(status, IsSuccess());
  EXPECT_NE(other, nullptr);
  EXPECT_NE(other, buffer);
  int value = 7;
  cl_event event = nullptr;
  EXPECT_THAT(Read(other, sizeof value, &value, CL_TRUE, &event), IsSuccess());
  EXPECT_EQ(value, 0);
  EXPECT_NE(event, nullptr);
}

TEST(Mock, TheSimulatorDoesWhatNoActionDoes) {
  Simulator device;
  MockBench bench(device);
  EXPECT_CALL(bench.mock, EnqueueWriteBuffer).Times(2);
  const std::array<int, 4> written = {1, 2, 3, 4};
  std::array<int, 4> read = {};
  EXPECT_THAT(bench.Write(bench.buffer, 16, written.data()), IsSuccess());
  EXPECT_THAT(bench.Write(bench.buffer, 0, nullptr), IsStatus(CL_INVALID_VALUE));
  EXPECT_THAT(bench.Read(bench.buffer, 16, read.data()), IsSuccess());
  EXPECT_EQ(read, written);
}

TEST(Mock, DelegatesToTheOldestInterface) {
  struct Busy : ICL10 {
    cl_int Finish(cl_command_queue /*queue*/) override { return CL_OUT_OF_RESOURCES; }
  } busy;
  testing::NiceMock<MockBackend> mock(busy);
  EXPECT_THAT(mock.Finish(nullptr), IsStatus(CL_OUT_OF_RESOURCES));
  EXPECT_THAT(mock.RetainDevice(nullptr), IsStatus(CL_INVALID_OPERATION));
}

TEST(Mock, RefusesAGoogleTestThatIsTooOldByName) {
  const test::ScratchFolder old;
  std::filesystem::create_directory(old / "gmock");
  test::WriteFile(old / "gmock/gmock.h", "");
  const std::string header = CLTAPE_SOURCE "/testkit/include/cltape/internal/mock_spec.h";
  EXPECT_THAT(test::RunProgram({CLTAPE_CXX, "-E", "-nostdinc", "-I", old.path(), "-x", "c++", header}).err,
              HasSubstr("needs GoogleTest 1.12 or later"));
}

TEST(Mock, StrictnessIsGoogleMocks) {
  testing::StrictMock<MockBackend> strict;
  EXPECT_THAT(FailuresOf([&] { strict.Flush(nullptr); }),
              AllOf(HasSubstr("Uninteresting mock function call"), HasSubstr("clFlush(null)")));

  MockBackend naggy;
  testing::NiceMock<MockBackend> nice;
  testing::internal::CaptureStdout();
  naggy.Flush(nullptr);
  nice.Finish(nullptr);
  EXPECT_THAT(testing::internal::GetCapturedStdout(), AllOf(HasSubstr("clFlush(null)"), Not(HasSubstr("clFinish"))));
}

TEST(Mock, ItsDestructorReportsAMissingCallByName) {
  const std::string failures = FailuresOf([] {
    MockBench bench;
    EXPECT_CALL(bench.mock, GetMemObjectInfo(bench.buffer, CL_MEM_SIZE, _, _, _));
  });
  EXPECT_THAT(failures, AllOf(HasSubstr("never called"), HasSubstr("memobj is equal to buffer#1\n"),
                              HasSubstr("param_name is equal to CL_MEM_SIZE\n"), Not(HasSubstr("anything"))));
}

TEST_F(MockTest, AnUnexpectedCallShowsNamesAndNoAddress) {
  cl_kernel blur = NewKernel("blur");
  cl_kernel sharpen = NewKernel("sharpen");
  const auto has_address = testing::ContainsRegex("[ (]0x");  // The message has this file's path, which may have "0x".
  EXPECT_CALL(mock, EnqueueNDRangeKernel(queue, blur, _, _, _, _, _, _, _));
  EXPECT_THAT(FailuresOf([&] { Launch(sharpen); }),
              AllOf(HasSubstr("clEnqueueNDRangeKernel(queue#1, kernel#2 \"sharpen\", global_work_size [4])"),
                    HasSubstr("Returns: CL_SUCCESS"), HasSubstr("kernel is equal to kernel#1 \"blur\""),
                    HasSubstr("don't match, kernel is kernel#2 \"sharpen\""), Not(has_address)));
  Launch(blur);
}

TEST_F(MockTest, ACallTooManyShowsWhatItReturned) {
  EXPECT_CALL(mock, CreateBuffer).Times(0);
  const auto create = [&] { mock.CreateBuffer(context, CL_MEM_READ_ONLY, 4096, nullptr, nullptr); };
  EXPECT_THAT(FailuresOf(create), AllOf(HasSubstr("more times than expected"),
                                        HasSubstr("clCreateBuffer(context#1, CL_MEM_READ_ONLY, 4 KiB)"),
                                        HasSubstr("Returns: CL_SUCCESS -> buffer#2")));
  ON_CALL(mock, CreateBuffer).WillByDefault(FailWith(CL_INVALID_BUFFER_SIZE));
  EXPECT_THAT(FailuresOf(create), HasSubstr("Returns: CL_INVALID_BUFFER_SIZE"));
}

TEST_F(MockTest, AHandleFromElsewhereKeepsOneName) {
  auto* foreign = static_cast<cl_command_queue>(NewHandle());
  EXPECT_CALL(mock, Finish).WillOnce(FailWith(CL_OUT_OF_RESOURCES));
  mock.Finish(foreign);
  EXPECT_THAT(FailuresOf([&] { mock.Finish(foreign); }), HasSubstr("clFinish(queue#2)"));
}

TEST_F(MockTest, ASequenceRefusesAnotherOrder) {
  const testing::InSequence in_order;
  EXPECT_CALL(mock, Flush);
  EXPECT_CALL(mock, Finish);
  EXPECT_THAT(FailuresOf([&] { mock.Finish(queue); }), HasSubstr("pre-requisites are not satisfied"));
  mock.Flush(queue);
  mock.Finish(queue);
}

TEST_F(MockTest, OrderReachesAcrossMocks) {
  testing::MockFunction<void()> checkpoint;
  const testing::Sequence first;
  const testing::Sequence second;
  const testing::Expectation flushed = EXPECT_CALL(mock, Flush).InSequence(first, second);
  testing::ExpectationSet retained = EXPECT_CALL(mock, RetainContext);
  retained += EXPECT_CALL(mock, RetainMemObject);
  EXPECT_CALL(checkpoint, Call).InSequence(second);
  EXPECT_CALL(mock, Finish).After(flushed, retained);

  EXPECT_THAT(FailuresOf([&] { checkpoint.Call(); }), HasSubstr("pre-requisite"));
  mock.Flush(queue);
  checkpoint.Call();
  mock.RetainContext(context);
  EXPECT_THAT(FailuresOf([&] { mock.Finish(queue); }), HasSubstr("pre-requisite"));
  mock.RetainMemObject(buffer);
  mock.Finish(queue);
}

TEST_F(MockTest, ActionsComeInGoogleMocksOrder) {
  ON_CALL(mock, Finish(queue)).WillByDefault(Return(-1));
  EXPECT_CALL(mock, Finish).WillRepeatedly(testing::DoDefault());
  auto& newer = EXPECT_CALL(mock, Finish(queue)).Times(4);
  newer.WillOnce([error = std::make_unique<int>(-2)] { return *error; }).WillOnce(testing::DoDefault());
  newer.WillOnce(testing::Action<cl_int(cl_command_queue)>(Return(-3)));
  newer.WillRepeatedly(testing::InvokeWithoutArgs([] { return -4; })).RetiresOnSaturation();
  for (const cl_int expected : {-2, -1, -3, -4, -1}) EXPECT_EQ(mock.Finish(queue), expected);
  EXPECT_THAT(mock.Finish(nullptr), IsSuccess());
}

TEST_F(MockTest, WithSeesAllArguments) {
  const auto same_offsets = testing::Args<3, 4>(testing::Eq());
  ON_CALL(mock, EnqueueCopyBuffer).With(same_offsets).WillByDefault(FailWith(CL_MEM_COPY_OVERLAP));
  const auto copy = [&](size_t to) { return mock.EnqueueCopyBuffer(queue, buffer, buffer, 0, to, 4, 0, {}, {}); };
  EXPECT_THAT(copy(8), IsSuccess());
  EXPECT_CALL(mock, EnqueueCopyBuffer).With(same_offsets);
  EXPECT_THAT(FailuresOf([&] { copy(8); }), HasSubstr("the arguments are a tuple whose fields (#3, #4)"));
  EXPECT_THAT(copy(0), IsStatus(CL_MEM_COPY_OVERLAP));
}

TEST_F(MockTest, FunctionsWithNoArgumentOrNoResultAreMockedToo) {
  void* freed = nullptr;
  EXPECT_CALL(mock, UnloadCompiler()).WillOnce(Return(CL_INVALID_OPERATION));
  EXPECT_CALL(mock, SVMFree(context, _)).WillOnce(testing::SaveArg<1>(&freed));
  EXPECT_THAT(mock.UnloadCompiler(), IsStatus(CL_INVALID_OPERATION));
  mock.SVMFree(context, &freed);
  EXPECT_EQ(freed, &freed);
}

TEST_F(MockTest, ErrcodeFollowsTheResultUnlessTheActionSetsIt) {
  auto* made_up = static_cast<cl_mem>(NewHandle());
  const auto refuse = testing::DoAll(testing::SetArgPointee<4>(CL_INVALID_VALUE), Return(nullptr));
  EXPECT_CALL(mock, CreateBuffer).WillOnce(Return(made_up)).WillOnce(Return(nullptr)).WillRepeatedly(refuse);
  cl_int status = CL_INVALID_CONTEXT;
  EXPECT_EQ(mock.CreateBuffer(context, 0, 4, nullptr, &status), made_up);
  EXPECT_THAT(status, IsSuccess());
  EXPECT_EQ(mock.CreateBuffer(context, 0, 4, nullptr, &status), nullptr);
  EXPECT_THAT(status, IsStatus(CL_OUT_OF_RESOURCES));
  mock.CreateBuffer(context, 0, 4, nullptr, &status);
  EXPECT_THAT(status, IsStatus(CL_INVALID_VALUE));
  EXPECT_EQ(mock.CreateBuffer(context, 0, 4, nullptr, nullptr), nullptr);
}

TEST_F(MockTest, ObjectsThatAnActionMakesUpGetNames) {
  auto* kernel = static_cast<cl_kernel>(NewHandle());
  auto* made_up = static_cast<cl_event>(NewHandle());
  cl_event event = nullptr;
  mock.CreateUserEvent(context, nullptr);
  EXPECT_CALL(mock, CreateKernel).WillOnce(Return(kernel));
  EXPECT_CALL(mock, EnqueueTask(_, KernelNamed("made_up"), _, _, &event))
      .WillOnce(testing::DoAll(testing::SetArgPointee<4>(made_up), Return(CL_SUCCESS)));
  mock.EnqueueTask(queue, NewKernel("made_up"), 0, nullptr, &event);
  EXPECT_EQ(event, made_up);
  EXPECT_CALL(mock, ReleaseEvent(made_up));
  EXPECT_THAT(Unmet(), HasSubstr("event is equal to event#2"));
}

TEST_F(MockTest, DelegationOutlastsVerifyAndClear) {
  ON_CALL(mock, CreateUserEvent).WillByDefault(FailWith(CL_OUT_OF_HOST_MEMORY));
  EXPECT_EQ(mock.CreateUserEvent(context, nullptr), nullptr);
  EXPECT_TRUE(testing::Mock::VerifyAndClear(&mock));
  EXPECT_NE(mock.CreateUserEvent(context, nullptr), nullptr);
}

TEST_F(MockTest, AnActionMayThrowOrCallTheMock) {
  EXPECT_CALL(mock, Flush).WillOnce(testing::Throw(std::runtime_error("from the action")));
  EXPECT_CALL(mock, Finish)
      .WillOnce(
          testing::DoAll([&] { EXPECT_THROW(mock.Flush(queue), std::runtime_error); }, FailWith(CL_OUT_OF_RESOURCES)));
  EXPECT_THAT(mock.Finish(queue), IsStatus(CL_OUT_OF_RESOURCES));
}

TEST_F(MockTest, PlainCallsReachItUnderAScopedBackend) {
  const ScopedBackend route(mock);
  EXPECT_CALL(mock, CreateKernel(_, testing::StrEq("missing"), _)).WillOnce(FailWith(CL_INVALID_KERNEL_NAME));
  EXPECT_CALL(mock, EnqueueReadBuffer(_, buffer, _, _, _, _, _, _, _)).WillOnce(FillRead<int>({42}));
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(clCreateKernel(BuiltProgram(), "missing", &status), nullptr);
  EXPECT_THAT(status, IsStatus(CL_INVALID_KERNEL_NAME));
  int value = 0;
  EXPECT_THAT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr), IsSuccess());
  EXPECT_EQ(value, 42);
}

TEST_F(MockTest, EachThreadIsMatchedByItsOwnCall) {
  constexpr int kThreads = 4;
  constexpr int kRounds = 50;
  for (int i = 0; i < kThreads; ++i) {
    EXPECT_CALL(mock, EnqueueTask(_, AllOf(KernelNamed("k" + std::to_string(i)), HasArg(0, i)), _, _, _))
        .Times(kRounds);
    EXPECT_CALL(mock, EnqueueReadBuffer(_, _, _, i * sizeof(int), _, _, _, _, _)).WillRepeatedly(FillRead<int>({i}));
  }
  std::array<std::jthread, kThreads> threads;
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::jthread([this, i] {
      for (int round = 0; round < kRounds; ++round) {
        cl_kernel kernel = NewKernel(("k" + std::to_string(i)).c_str());
        mock.SetKernelArg(kernel, 0, sizeof i, &i);
        mock.EnqueueTask(queue, kernel, 0, nullptr, nullptr);
        mock.ReleaseKernel(kernel);
        int value = -1;
        mock.EnqueueReadBuffer(queue, buffer, CL_FALSE, i * sizeof(int), sizeof value, &value, 0, nullptr, nullptr);
        mock.Finish(queue);
        EXPECT_EQ(value, i);
      }
    });
  }
}

}  // namespace
}  // namespace cltape
