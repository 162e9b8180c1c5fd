#include "cltape/fault_injector.h"

#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "backends/stub_fixture.h"
#include "cltape/error.h"
#include "cltape/leak_checker.h"
#include "cltape/own_calls.h"
#include "cltape/real_backend.h"

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr cl_int kWaitListError = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

using FaultSchedule = StubTest;

TEST_F(FaultSchedule, TheNthCallFromNowFailsAndNeverReachesTheBackend) {
  std::vector<std::string> told;
  FaultInjector faults(stub, [&](const Fault& /*fault*/, const std::string& call) { told.push_back(call); });
  faults.Flush(queue);
  faults.Fail(Function::kFlush, CL_OUT_OF_RESOURCES, {.nth = 2});
  EXPECT_EQ(faults.Flush(queue), CL_SUCCESS);
  EXPECT_THAT([&] { faults.Verify(); }, ThrowsMessage<Error>(HasSubstr("never struck")));
  EXPECT_EQ(faults.Flush(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(faults.Flush(queue), CL_SUCCESS);
  EXPECT_EQ(stub.calls(Function::kFlush).size(), 3U);
  EXPECT_THAT(told, ElementsAre("call 3, clFlush(queue#1)"));
  EXPECT_NO_THROW(faults.Verify());
}

TEST_F(FaultSchedule, AllCallsFailUntilTheFaultsAreCleared) {
  FaultInjector faults(stub);
  faults.Fail(Function::kCreateBuffer, CL_OUT_OF_HOST_MEMORY);
  for (int i = 0; i < 3; ++i) {
    cl_int error = CL_SUCCESS;
    EXPECT_EQ(faults.CreateBuffer(context, 0, 4, nullptr, &error), nullptr);
    EXPECT_EQ(error, CL_OUT_OF_HOST_MEMORY);
  }
  faults.ClearFaults();
  EXPECT_NE(faults.CreateBuffer(context, 0, 4, nullptr, nullptr), nullptr);
}

TEST_F(FaultSchedule, AWaitThatFailsStillWaits) {
  FaultInjector faults(stub);
  faults.Fail(Function::kFinish, CL_OUT_OF_RESOURCES);
  EXPECT_EQ(faults.Finish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(stub.calls(Function::kFinish).size(), 1U);
}

TEST_F(FaultSchedule, ALayersOwnCallsAreNotCounted) {
  FaultInjector faults(stub);
  faults.Fail(Function::kFlush, CL_OUT_OF_RESOURCES, {.nth = 1});
  {
    const OwnCalls own;
    EXPECT_EQ(faults.Flush(queue), CL_SUCCESS);
  }
  EXPECT_EQ(faults.Flush(queue), CL_OUT_OF_RESOURCES);
}

TEST_F(FaultSchedule, OfManyThreadsCallsExactlyOneIsTheNth) {
  FaultInjector faults(stub);
  faults.Fail(Function::kFlush, CL_OUT_OF_RESOURCES, {.nth = 250});
  std::atomic<int> failures = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 100; ++i) failures += faults.Flush(queue) != CL_SUCCESS ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(failures, 1);
}

TEST_F(FaultSchedule, AFaultThatCannotHappenIsRefused) {
  FaultInjector faults(stub);
  EXPECT_THROW(faults.FailLater(Function::kCreateBuffer, CL_OUT_OF_RESOURCES), Error);
  EXPECT_THROW(faults.FailAtFirstUse(Function::kCreateKernel), Error);
  EXPECT_THROW(faults.LoseDevice(CL_SUCCESS), Error);
  EXPECT_THAT(faults.pending(), IsEmpty());
}

// The effects must be the same over a driver as over the stub, and the injector must leak nothing of its own.
class FaultEffects : public testing::TestWithParam<bool> {
 protected:
  static std::unique_ptr<Backend> Open() {
    return GetParam() ? std::unique_ptr<Backend>(std::make_unique<RealBackend>()) : std::make_unique<StubBackend>();
  }

  FaultEffects() {
    cl_platform_id platform = nullptr;
    api.GetPlatformIDs(1, &platform, nullptr);
    api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = NewQueue();
    buffer = NewBuffer();
  }

  void TearDown() override {
    api.ClearFaults();
    for (cl_command_queue one : queues) api.Finish(one);
    for (cl_event event : events) api.ReleaseEvent(event);
    for (cl_mem one : buffers) api.ReleaseMemObject(one);
    for (cl_program program : programs) api.ReleaseProgram(program);
    for (cl_command_queue one : queues) api.ReleaseCommandQueue(one);
    api.ReleaseContext(context);
    EXPECT_THAT(checker.leaks(), IsEmpty());
  }

  cl_command_queue NewQueue(cl_command_queue_properties properties = CL_QUEUE_PROFILING_ENABLE) {
    return queues.emplace_back(api.CreateCommandQueue(context, device, properties, nullptr));
  }
  cl_mem NewBuffer() { return buffers.emplace_back(api.CreateBuffer(context, 0, 1024, nullptr, nullptr)); }
  cl_program NewProgram() {
    const char* source = "kernel void k(global int* x) { *x = 1; }";
    return programs.emplace_back(api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  }

  cl_event Fill(cl_command_queue on, const std::vector<cl_event>& waits = {}) {
    cl_event event = nullptr;
    const int seven = 7;
    EXPECT_EQ(api.EnqueueFillBuffer(on, buffer, &seven, 4, 0, 4, waits.size(), waits.empty() ? nullptr : waits.data(),
                                    &event),
              CL_SUCCESS);
    return events.emplace_back(event);
  }
  cl_int Read(cl_command_queue on, cl_mem from, cl_bool blocking = CL_TRUE) {
    return api.EnqueueReadBuffer(on, from, blocking, 0, sizeof word, &word, 0, nullptr, nullptr);
  }
  cl_int Wait(cl_event event) { return api.WaitForEvents(1, &event); }
  cl_int Ask(cl_event event, cl_event_info query = CL_EVENT_COMMAND_EXECUTION_STATUS) {
    cl_int value = CL_QUEUED;
    EXPECT_EQ(api.GetEventInfo(event, query, sizeof value, &value, nullptr), CL_SUCCESS);
    return value;
  }
  std::string Log(cl_program program) {
    size_t size = 0;
    EXPECT_EQ(api.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size), CL_SUCCESS);
    std::vector<char> log(size + 1);
    EXPECT_EQ(api.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr), CL_SUCCESS);
    return log.data();
  }

  std::unique_ptr<Backend> backend = Open();
  LeakChecker checker{*backend};
  FaultInjector api{checker};
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem buffer = nullptr;
  int word = -1;
  std::vector<cl_command_queue> queues;
  std::vector<cl_mem> buffers;
  std::vector<cl_program> programs;
  std::vector<cl_event> events;
};

INSTANTIATE_TEST_SUITE_P(On, FaultEffects, testing::Bool(), [](const auto& on) { return on.param ? "Pocl" : "Stub"; });

TEST_P(FaultEffects, AFailedBuildHasItsLogAndNoKernelUntilItIsBuiltAgain) {
  api.FailBuild("k.cl:1: no such type", {.nth = 1});
  cl_program program = NewProgram();
  cl_program notified = nullptr;
  const auto notify = [](cl_program built, void* to) { *static_cast<cl_program*>(to) = built; };
  EXPECT_EQ(api.BuildProgram(program, 0, nullptr, "", notify, &notified), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(notified, program);
  EXPECT_EQ(Log(program), "k.cl:1: no such type");
  cl_build_status status = CL_BUILD_NONE;
  api.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
  EXPECT_EQ(status, CL_BUILD_ERROR);
  cl_int error = CL_SUCCESS;
  EXPECT_EQ(api.CreateKernel(program, "k", &error), nullptr);
  EXPECT_EQ(error, CL_INVALID_PROGRAM_EXECUTABLE);

  EXPECT_EQ(api.BuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS);
  EXPECT_THAT(Log(program), testing::Not(HasSubstr("no such type")));
  EXPECT_EQ(api.ReleaseKernel(api.CreateKernel(program, "k", nullptr)), CL_SUCCESS);
}

TEST_P(FaultEffects, AFailedLinkGivesAProgramWithTheLog) {
  api.Add(ParseFault("clLinkProgram=CL_LINK_PROGRAM_FAILURE:log=undefined: f"));
  cl_program part = NewProgram();
  ASSERT_EQ(api.CompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr), CL_SUCCESS);
  cl_int error = CL_SUCCESS;
  programs.push_back(api.LinkProgram(context, 0, nullptr, "", 1, &part, nullptr, nullptr, &error));
  EXPECT_EQ(error, CL_LINK_PROGRAM_FAILURE);
  EXPECT_EQ(Log(programs.back()), "undefined: f");
}

TEST_P(FaultEffects, ACommandFailsThroughItsEventAndAllThatWaitOnIt) {
  api.FailLater(Function::kEnqueueFillBuffer, CL_OUT_OF_RESOURCES, {.nth = 2});
  cl_event good = Fill(queue);
  cl_event bad = Fill(queue);
  cl_event child = Fill(NewQueue(), {good, bad});
  cl_event grandchild = Fill(NewQueue(), {child});
  cl_event unrelated = Fill(NewQueue(), {good});

  EXPECT_EQ(Wait(grandchild), kWaitListError);
  EXPECT_EQ(Wait(good), CL_SUCCESS);
  EXPECT_EQ(Wait(unrelated), CL_SUCCESS);
  EXPECT_EQ(Ask(bad), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(Ask(child), kWaitListError);
  EXPECT_EQ(Ask(bad, CL_EVENT_COMMAND_TYPE), CL_COMMAND_FILL_BUFFER);
  cl_ulong time = 0;
  EXPECT_EQ(api.GetEventProfilingInfo(bad, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_EQ(api.EnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof word, &word, 1, &bad, nullptr), kWaitListError);
  EXPECT_EQ(word, -1);
  EXPECT_EQ(Read(queue, buffer), CL_SUCCESS);
}

TEST_P(FaultEffects, ACommandWithNoEventFailsTheNextWaitOfItsQueueOnce) {
  api.FailLater(Function::kEnqueueReadBuffer, CL_INVALID_COMMAND_QUEUE, {.nth = 1});
  EXPECT_EQ(Read(queue, buffer, CL_FALSE), CL_SUCCESS);
  EXPECT_EQ(Read(queue, buffer, CL_FALSE), CL_SUCCESS);
  EXPECT_EQ(api.Finish(queue), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(word, -1);
  EXPECT_EQ(api.Finish(queue), CL_SUCCESS);

  api.FailLater(Function::kEnqueueFillBuffer, CL_OUT_OF_RESOURCES);
  Fill(queue);
  EXPECT_EQ(Read(queue, buffer), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(Read(queue, buffer), CL_SUCCESS);
}

TEST_P(FaultEffects, InAnOutOfOrderQueueOnlyABarrierPassesAFailureOn) {
  cl_command_queue unordered = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  api.FailLater(Function::kEnqueueFillBuffer, CL_OUT_OF_RESOURCES, {.nth = 1});
  Fill(unordered);
  EXPECT_EQ(Wait(Fill(unordered)), CL_SUCCESS);
  EXPECT_EQ(api.EnqueueBarrierWithWaitList(unordered, 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_EQ(Wait(Fill(unordered)), kWaitListError);
}

TEST_F(FaultSchedule, InAnOutOfOrderQueueAFailedCommandsMarkerIsNotOneForTheWholeQueue) {
  FaultInjector faults(stub);
  faults.FailLater(Function::kEnqueueFillBuffer, CL_OUT_OF_RESOURCES);
  auto* unordered = faults.CreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
  const int seven = 7;
  cl_event event = nullptr;
  EXPECT_EQ(faults.EnqueueFillBuffer(unordered, NewBuffer(4), &seven, 4, 0, 4, 0, nullptr, &event), CL_SUCCESS);
  EXPECT_EQ(faults.WaitForEvents(1, &event), kWaitListError);
  EXPECT_EQ(stub.calls(Function::kEnqueueMarkerWithWaitList).at(0)[Param::kEventList].items.size(), 1U);
}

TEST_F(FaultSchedule, FailedCommandsWithNoEventStillGiveTheBackendTheirOrder) {
  FaultInjector faults(stub);
  faults.FailLater(Function::kEnqueueFillBuffer, CL_OUT_OF_RESOURCES);
  cl_event gate = stub.CreateUserEvent(context, nullptr);
  const int seven = 7;
  EXPECT_EQ(faults.EnqueueFillBuffer(queue, NewBuffer(4), &seven, 4, 0, 4, 1, &gate, nullptr), CL_SUCCESS);
  EXPECT_EQ(faults.EnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr), CL_SUCCESS);
  ASSERT_EQ(stub.calls(Function::kEnqueueMarkerWithWaitList).size(), 1U);
  EXPECT_EQ(stub.calls(Function::kEnqueueMarkerWithWaitList)[0][Param::kEventList].items.size(), 1U);
  EXPECT_EQ(stub.calls(Function::kEnqueueBarrierWithWaitList).size(), 1U);
}

TEST_P(FaultEffects, AnEventsCallbackGetsTheError) {
  api.FailLater(Function::kEnqueueFillBuffer, CL_OUT_OF_RESOURCES);
  const auto status = std::make_shared<std::promise<cl_int>>();
  const auto notify = [](cl_event /*event*/, cl_int value, void* data) {
    const std::unique_ptr<std::shared_ptr<std::promise<cl_int>>> to(
        static_cast<std::shared_ptr<std::promise<cl_int>>*>(data));
    (*to)->set_value(value);
  };
  std::future<cl_int> notified = status->get_future();
  ASSERT_EQ(api.SetEventCallback(Fill(queue), CL_COMPLETE, notify, new std::shared_ptr(status)), CL_SUCCESS);
  api.Flush(queue);
  EXPECT_EQ(notified.get(), CL_OUT_OF_RESOURCES);
}

TEST_P(FaultEffects, AMapThatFailsLaterCanBeUnmapped) {
  api.FailLater(Function::kEnqueueMapBuffer, CL_MAP_FAILURE);
  cl_int error = CL_SUCCESS;
  EXPECT_EQ(api.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_MAP_FAILURE);
  void* view = api.EnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr, &error);
  EXPECT_EQ(error, CL_SUCCESS);
  EXPECT_EQ(api.EnqueueUnmapMemObject(queue, buffer, view, 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_EQ(api.Finish(queue), CL_MAP_FAILURE);
}

TEST_P(FaultEffects, AnAllocationFailsInEachCommandThatUsesIt) {
  api.FailAtFirstUse(Function::kCreateBuffer, {.nth = 1});
  cl_mem bad = NewBuffer();
  cl_mem good = NewBuffer();
  const cl_buffer_region region = {0, 16};
  cl_mem part = buffers.emplace_back(api.CreateSubBuffer(bad, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  ASSERT_NE(part, nullptr);
  EXPECT_EQ(Read(queue, bad), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_EQ(Read(queue, part), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_EQ(Read(queue, good), CL_SUCCESS);

  cl_program program = NewProgram();
  ASSERT_EQ(api.BuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS);
  cl_kernel kernel = api.CreateKernel(program, "k", nullptr);
  EXPECT_EQ(api.SetKernelArg(kernel, 0, sizeof(cl_mem), &bad), CL_SUCCESS);
  EXPECT_EQ(api.EnqueueTask(queue, kernel, 0, nullptr, nullptr), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_EQ(api.SetKernelArg(kernel, 0, sizeof(cl_mem), &good), CL_SUCCESS);
  EXPECT_EQ(api.EnqueueTask(queue, kernel, 0, nullptr, nullptr), CL_SUCCESS);
  api.ReleaseKernel(kernel);
}

TEST_P(FaultEffects, ALostDeviceFailsAllWorkAndLetsTheProgramCleanUp) {
  cl_event done = Fill(queue);
  void* view = api.EnqueueMapBuffer(queue, NewBuffer(), CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr, nullptr);
  cl_event running = Fill(queue);
  api.LoseDeviceAt(Function::kFlush, CL_OUT_OF_RESOURCES);
  EXPECT_EQ(api.Flush(queue), CL_OUT_OF_RESOURCES);

  EXPECT_EQ(Read(queue, buffer), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(api.Finish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(Wait(done), CL_SUCCESS);
  EXPECT_EQ(Wait(running), kWaitListError);
  for (int poll = 0; poll < 2; ++poll) EXPECT_EQ(Ask(running), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(api.CreateBuffer(context, 0, 4, nullptr, nullptr), nullptr);
  cl_int error = CL_SUCCESS;
  EXPECT_EQ(api.CreateContext(nullptr, 1, &device, nullptr, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_DEVICE_NOT_AVAILABLE);
  cl_bool available = CL_TRUE;
  EXPECT_EQ(api.GetDeviceInfo(device, CL_DEVICE_AVAILABLE, sizeof available, &available, nullptr), CL_SUCCESS);
  EXPECT_EQ(available, CL_FALSE);
  EXPECT_EQ(api.EnqueueUnmapMemObject(queue, buffers.back(), view, 0, nullptr, nullptr), CL_SUCCESS);
}

}  // namespace
}  // namespace cltape
