#include <array>
#include <string>

#include "mock_bench.h"

namespace cltape {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;

class MockActions : public testing::Test, public MockBench {
 protected:
  // The failure that an answer causes to a query with room for anything.
  std::string MisfitOf(cl_device_info query, const CallAction& answer) {
    EXPECT_CALL(mock, GetDeviceInfo).WillOnce(answer);
    std::array<char, 64> room = {};
    return FailuresOf([&] { mock.GetDeviceInfo(device, query, room.size(), room.data(), nullptr); });
  }

  std::array<int, 2> pair = {-1, -1};
};

TEST(MockFailWith, ServesEveryKindOfResultAndSparesTheBackend) {
  StubBackend stub;
  MockBench bench(stub);
  MockBackend& mock = bench.mock;
  stub.ClearCalls();
  EXPECT_CALL(mock, Finish).WillOnce(FailWith(CL_OUT_OF_RESOURCES));
  EXPECT_CALL(mock, EnqueueMapBuffer).WillRepeatedly(FailWith(CL_MAP_FAILURE));
  EXPECT_CALL(mock, SVMAlloc).WillOnce(FailWith(CL_OUT_OF_HOST_MEMORY));
  EXPECT_THAT(mock.Finish(bench.queue), IsStatus(CL_OUT_OF_RESOURCES));
  cl_int status = CL_SUCCESS;
  for (cl_int* errcode : {&status, static_cast<cl_int*>(nullptr)}) {
    EXPECT_EQ(mock.EnqueueMapBuffer(bench.queue, bench.buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, {}, {}, errcode),
              nullptr);
  }
  EXPECT_THAT(status, IsStatus(CL_MAP_FAILURE));
  EXPECT_EQ(mock.SVMAlloc(bench.context, 0, 4, 0), nullptr);
  EXPECT_TRUE(stub.calls().empty());
}

TEST_F(MockActions, FailWithNeedsAnErrorAndACallThatCanFail) {
  EXPECT_THAT([] { FailWith(CL_SUCCESS); }, testing::ThrowsMessage<Error>(HasSubstr("got CL_SUCCESS")));
  EXPECT_CALL(mock, SVMFree).WillOnce(FailWith(CL_INVALID_VALUE));
  EXPECT_NONFATAL_FAILURE(mock.SVMFree(context, nullptr), "FailWith needs a call that can fail");
}

TEST_F(MockActions, CallThroughCombinesWithOtherActions) {
  size_t size = 0;
  EXPECT_CALL(mock, CreateBuffer).WillOnce(testing::DoAll(testing::SaveArg<2>(&size), CallThrough()));
  cl_int status = CL_INVALID_VALUE;
  cl_mem made = mock.CreateBuffer(context, 0, 24, nullptr, &status);
  EXPECT_THAT(status, IsSuccess());
  EXPECT_EQ(size, 24U);
  size_t backends_size = 0;
  mock.GetMemObjectInfo(made, CL_MEM_SIZE, sizeof backends_size, &backends_size, nullptr);
  EXPECT_EQ(backends_size, 24U);
}

TEST(MockActionsElsewhere, FailTheTest) {
  testing::MockFunction<cl_int()> other;
  EXPECT_CALL(other, Call).WillOnce(CallThrough());
  EXPECT_NONFATAL_FAILURE(other.Call(), "CallThrough works only in a call of a cltape::MockBackend");
}

TEST_F(MockActions, FillReadArrivesOnlyOnceTheProgramCanKnow) {
  ON_CALL(mock, EnqueueReadBuffer).WillByDefault(FillRead<int>({5, 6}));
  const std::array<std::function<void(cl_event)>, 4> waits = {
      [&](cl_event) { mock.Finish(queue); },
      [&](cl_event event) { mock.WaitForEvents(1, &event); },
      [&](cl_event) { Write(buffer, sizeof(cl_mem), &buffer); },
      [&](cl_event event) {
        cl_int status = CL_QUEUED;
        mock.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
      },
  };
  for (const auto& wait : waits) {
    cl_event event = nullptr;
    ASSERT_THAT(Read(buffer, sizeof pair, &pair, CL_FALSE, &event), IsSuccess());
    mock.Flush(queue);
    EXPECT_THAT(pair, ElementsAre(0, 0));
    wait(event);
    EXPECT_THAT(pair, ElementsAre(5, 6));
  }
  pair = {};
  mock.Finish(queue);
  EXPECT_THAT(pair, ElementsAre(0, 0)) << "a read arrives once";
}

TEST_F(MockActions, FillReadArrivesBeforeTheEventsCallback) {
  EXPECT_CALL(mock, EnqueueReadBuffer).WillOnce(FillRead<int>({5}));
  cl_event event = nullptr;
  Read(buffer, sizeof(int), &pair, CL_FALSE, &event);
  const auto copy_first = [](cl_event, cl_int, void* both) { static_cast<int*>(both)[1] = *static_cast<int*>(both); };
  mock.SetEventCallback(event, CL_COMPLETE, copy_first, &pair);
  EXPECT_THAT(pair, ElementsAre(5, 5));
}

TEST(MockFillRead, OutlastsTheSimulatorsLateRead) {
  Simulator device;
  MockBench bench(device);
  std::array<int, 2> pair = {1, 2};
  bench.Write(bench.buffer, sizeof pair, &pair);
  EXPECT_CALL(bench.mock, EnqueueReadBuffer).WillOnce(FillRead<int>({5, 6}));
  cl_event event = nullptr;
  ASSERT_THAT(bench.Read(bench.buffer, sizeof pair, &pair, CL_FALSE, &event), IsSuccess());
  ASSERT_THAT(bench.mock.WaitForEvents(1, &event), IsSuccess());
  EXPECT_THAT(pair, ElementsAre(5, 6));
  EXPECT_NO_THROW(device.Verify());
}

TEST(MockFillRead, LeavesARefusedReadAlone) {
  Simulator device;
  MockBench bench(device);
  cl_mem hidden = bench.mock.CreateBuffer(bench.context, CL_MEM_HOST_NO_ACCESS, 4, nullptr, nullptr);
  EXPECT_CALL(bench.mock, EnqueueReadBuffer).WillOnce(FillRead<int>({5}));
  int value = 0;
  EXPECT_THAT(bench.Read(hidden, sizeof value, &value), IsStatus(CL_INVALID_OPERATION));
  bench.mock.Finish(bench.queue);
  EXPECT_EQ(value, 0);
}

TEST_F(MockActions, FillReadKeepsRowPadding) {
  EXPECT_CALL(mock, EnqueueReadImage).WillOnce(FillRead<char>({'a', 'b', 'c', 'd'}));
  std::string pixels = "......";
  const std::array<size_t, 3> origin = {};
  const std::array<size_t, 3> region = {2, 2, 1};
  mock.EnqueueReadImage(queue, NewImage(), CL_TRUE, origin.data(), region.data(), 3, 0, pixels.data(), 0, {}, {});
  EXPECT_EQ(pixels, "ab.cd.");
}

TEST_F(MockActions, FillReadServesSvmAndMadeUpHandles) {
  EXPECT_CALL(mock, EnqueueSVMMemcpy).WillOnce(FillRead<int>({5}));
  EXPECT_CALL(mock, EnqueueReadBuffer).WillOnce(FillRead<int>({6}));
  mock.EnqueueSVMMemcpy(queue, CL_TRUE, &pair[0], mock.SVMAlloc(context, 0, 4, 0), 4, 0, nullptr, nullptr);
  mock.EnqueueReadBuffer(nullptr, nullptr, CL_TRUE, 0, 4, &pair[1], 0, nullptr, nullptr);
  EXPECT_THAT(pair, ElementsAre(5, 6));
}

TEST_F(MockActions, AFillThatDoesNotFitFailsTheTestAndWritesNothing) {
  ON_CALL(mock, EnqueueReadBuffer).WillByDefault(FillRead<int>({5, 6}));
  ON_CALL(mock, EnqueueWriteBuffer).WillByDefault(FillRead<int>({5, 6}));
  cl_int status = CL_SUCCESS;
  EXPECT_NONFATAL_FAILURE(status = Read(buffer, 4, &pair), "FillRead has 8 bytes, and the call reads 4 bytes");
  EXPECT_THAT(status, IsStatus(CL_INVALID_OPERATION));
  EXPECT_NONFATAL_FAILURE(Read(buffer, 8, nullptr), "FillRead has nothing to fill");
  EXPECT_NONFATAL_FAILURE(Read(mock.CreateBuffer(context, 0, 4, {}, {}), 8, &pair), "FillRead has nothing to fill");
  EXPECT_NONFATAL_FAILURE(Write(buffer, 8, &pair), "FillRead needs a call that reads");
  EXPECT_THAT(pair, ElementsAre(-1, -1));
}

TEST_F(MockActions, AnswerWithGivesTheSizeThenTheValueAndNeverOverruns) {
  ON_CALL(mock, GetDeviceInfo(_, CL_DEVICE_NAME, _, _, _)).WillByDefault(AnswerWith("Mali"));
  size_t size = 0;
  EXPECT_THAT(mock.GetDeviceInfo(device, CL_DEVICE_NAME, 0, nullptr, &size), IsSuccess());
  EXPECT_EQ(size, 5U);
  std::string name = "......";
  EXPECT_THAT(mock.GetDeviceInfo(device, CL_DEVICE_NAME, 4, name.data(), nullptr), IsStatus(CL_INVALID_VALUE));
  EXPECT_EQ(name, "......");
  EXPECT_THAT(mock.GetDeviceInfo(device, CL_DEVICE_NAME, 6, name.data(), nullptr), IsSuccess());
  EXPECT_EQ(name, std::string("Mali\0.", 6));
}

TEST_F(MockActions, AnIntegerAnswerTakesTheWidthOfItsQuery) {
  ON_CALL(mock, GetDeviceInfo).WillByDefault(AnswerWith(64));
  size_t size = 0;
  mock.GetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof pair, &pair, &size);
  EXPECT_THAT(pair, ElementsAre(64, -1));
  EXPECT_EQ(size, sizeof(cl_uint));
  mock.GetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof pair, &pair, &size);
  EXPECT_THAT(pair, ElementsAre(64, 0));
  EXPECT_EQ(size, sizeof(cl_ulong));
}

TEST_F(MockActions, AnswerWithServesArrays) {
  EXPECT_CALL(mock, GetDeviceInfo).WillOnce(AnswerWith<size_t>({8, 4, 2}));
  std::array<size_t, 3> sizes = {};
  mock.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, &sizes, nullptr);
  EXPECT_THAT(sizes, ElementsAre(8, 4, 2));

  EXPECT_CALL(mock, GetDeviceIDs).WillOnce(AnswerWith(std::vector(3, device)));
  std::array<cl_device_id, 2> devices = {};
  cl_uint count = 0;
  mock.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, devices.data(), &count);
  EXPECT_THAT(devices, ElementsAre(device, nullptr));
  EXPECT_EQ(count, 3U);
}

TEST_F(MockActions, AnAnswerOfAnotherTypeFailsTheTest) {
  EXPECT_THAT(MisfitOf(CL_DEVICE_NAME, AnswerWith(1)), HasSubstr("has an integer"));
  EXPECT_THAT(MisfitOf(CL_DEVICE_NAME, AnswerWith(1.0F)), HasSubstr("needs text"));
  EXPECT_THAT(MisfitOf(CL_DEVICE_ADDRESS_BITS, AnswerWith("64")), HasSubstr("is not text"));
  EXPECT_THAT(MisfitOf(CL_DEVICE_ADDRESS_BITS, AnswerWith(1L << 32)), HasSubstr("doesn't fit this query's 32 bits"));
  EXPECT_THAT(MisfitOf(CL_DEVICE_ADDRESS_BITS, AnswerWith<cl_uint>({1, 2})), HasSubstr("has 2 values"));
  EXPECT_THAT(MisfitOf(CL_DEVICE_MAX_WORK_ITEM_SIZES, AnswerWith<int>({1, 2})), HasSubstr("values of 4 bytes"));
  EXPECT_THAT(MisfitOf(CL_DEVICE_ADDRESS_BITS, AnswerWith(64.0F)), HasSubstr("floating-point"));
  EXPECT_CALL(mock, Finish).WillOnce(AnswerWith(1));
  EXPECT_NONFATAL_FAILURE(mock.Finish(queue), "AnswerWith needs a query");
}

}  // namespace
}  // namespace cltape
