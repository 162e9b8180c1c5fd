// When commands run, and what their events say.
#include <gmock/gmock.h>

#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Scheduling : public testing::Test, public SimulatedHost {};

TEST_F(Scheduling, ACommandRunsOnlyWhenAWaitNeedsIt) {
  cl_kernel kernel = Kernel();
  cl_event* first = NewEvent();
  Add(kernel, Filled(0), 1, queue, first);
  Add(kernel, Filled(0), 2, queue);
  Add(kernel, Filled(0), 3, Queue());
  api.Flush(queue);
  EXPECT_THAT(added, IsEmpty());
  api.WaitForEvents(1, first);
  EXPECT_THAT(added, ElementsAre(1));
  api.Finish(queue);
  EXPECT_THAT(added, ElementsAre(1, 2));
}

TEST_F(Scheduling, ALaunchKeepsTheArgumentsOfItsEnqueue) {
  cl_kernel kernel = Kernel();
  cl_mem buffer = Filled(0);
  for (const int n : {1, 10, 100}) Add(kernel, buffer, n);
  EXPECT_EQ(Read(buffer), Ints(kCount, 111));
}

TEST_F(Scheduling, AnEventGoesFromQueuedToCompleteWhileItIsPolled) {
  cl_event* done = NewEvent();
  Fill(Buffer(), 1, queue, {}, done);
  EXPECT_EQ(Status(*done), CL_QUEUED);
  api.Flush(queue);
  EXPECT_EQ(Status(*done), CL_COMPLETE);
  Fill(Buffer(), 1, queue, {}, done = NewEvent());
  api.Flush(queue);
  EXPECT_EQ(Status(*done), CL_SUBMITTED);
  EXPECT_EQ(Status(*done), CL_COMPLETE);
}

TEST_F(Scheduling, ReleasingAQueueRunsItsCommands) {
  cl_command_queue own = api.CreateCommandQueue(context, device, 0, nullptr);
  Add(Kernel(), Filled(0), 1, own);
  api.ReleaseCommandQueue(own);
  EXPECT_THAT(added, ElementsAre(1));
}

TEST_F(Scheduling, EveryReleaseOfAQueueFlushesIt) {
  cl_event* done = NewEvent();
  Fill(Buffer(), 1, queue, {}, done);
  api.RetainCommandQueue(queue);
  api.ReleaseCommandQueue(queue);
  EXPECT_EQ(Status(*done), CL_SUBMITTED);
}

TEST_F(Scheduling, AnErrorReachesAllThatWaitForItAndNothingElse) {
  cl_mem buffer = Filled(0);
  cl_event gate = UserEvent();
  cl_event* first = NewEvent();
  cl_event* second = NewEvent();
  Fill(buffer, 1, queue, {gate}, first);
  Fill(buffer, 2, queue, {*first}, second);
  api.SetUserEventStatus(gate, -7);
  EXPECT_EQ(api.WaitForEvents(1, second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(Status(gate), -7);
  EXPECT_LT(Status(*first), 0);
  EXPECT_EQ(Read(buffer), Ints(kCount, 0));
}

TEST_F(Scheduling, AWaitEndsWhenAnotherThreadSetsItsUserEvent) {
  cl_mem buffer = Filled(0);
  cl_event gate = UserEvent();
  Fill(buffer, 1, queue, {gate});
  auto values = std::async(std::launch::async, [&] { return Read(buffer); });
  EXPECT_EQ(values.wait_for(std::chrono::milliseconds(30)), std::future_status::timeout);
  api.SetUserEventStatus(gate, CL_COMPLETE);
  EXPECT_EQ(values.get(), Ints(kCount, 1));
}

TEST_F(Scheduling, CallbacksComeInOrderOnAnotherThreadAndMayCallOpenCl) {
  struct Seen {
    Scheduling* test;
    Ints statuses = {};
    std::promise<std::thread::id> done = {};
  } seen{this};
  const auto callback = [](cl_event event, cl_int status, void* data) {
    auto& seen = *static_cast<Seen*>(data);
    seen.statuses.push_back(status);
    if (status != CL_COMPLETE) return;
    EXPECT_EQ(seen.test->Status(event), CL_COMPLETE);
    seen.done.set_value(std::this_thread::get_id());
  };
  cl_event* done = NewEvent();
  Fill(Buffer(), 1, queue, {}, done);
  for (const cl_int status : {CL_COMPLETE, CL_SUBMITTED, CL_RUNNING})
    api.SetEventCallback(*done, status, callback, &seen);
  api.Flush(queue);
  EXPECT_NE(seen.done.get_future().get(), std::this_thread::get_id());
  EXPECT_THAT(seen.statuses, ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
}

TEST_F(Scheduling, ACallbackIsAWaitAlsoWithoutAFlush) {
  Ints values(kCount);
  std::promise<void> arrived;
  cl_event* done = NewEvent();
  api.EnqueueReadBuffer(queue, Filled(4), CL_FALSE, 0, kBytes, values.data(), 0, nullptr, done);
  api.SetEventCallback(
      *done, CL_COMPLETE, [](cl_event, cl_int, void* data) { static_cast<std::promise<void>*>(data)->set_value(); },
      &arrived);
  arrived.get_future().wait();
  EXPECT_EQ(values, Ints(kCount, 4));
}

Ints OrderOfUnrelatedLaunches(uint64_t seed) {
  SimulatedHost host({Portable()}, {.seed = seed});
  cl_command_queue queue = host.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_kernel kernel = host.Kernel();
  for (const int n : {1, 2, 3}) host.Add(kernel, host.Filled(0), n, queue);
  host.api.EnqueueBarrier(queue);
  host.Add(kernel, host.Filled(0), 4, queue);
  host.api.Finish(queue);
  return host.added;
}

TEST(Seeds, EachGivesOneLegalOrderAndTogetherTheyGiveAll) {
  EXPECT_THAT(OrderOfUnrelatedLaunches(0), ElementsAre(3, 2, 1, 4));
  std::set<Ints> orders;
  for (uint64_t seed = 1; seed < 60; ++seed) {
    const Ints order = OrderOfUnrelatedLaunches(seed);
    EXPECT_EQ(order, OrderOfUnrelatedLaunches(seed));
    EXPECT_THAT(order, testing::AllOf(testing::UnorderedElementsAre(1, 2, 3, 4),
                                      ElementsAre(testing::_, testing::_, testing::_, 4)));
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 6U);
}

std::vector<cl_ulong> TimesOfTwoFills() {
  SimulatedHost host;
  cl_command_queue queue = host.Queue(CL_QUEUE_PROFILING_ENABLE);
  std::vector<cl_ulong> times;
  for (int i = 0; i < 2; ++i) {
    cl_event* done = host.NewEvent();
    host.Fill(host.Buffer(), 1, queue, {}, done);
    host.api.Finish(queue);
    for (cl_uint query = CL_PROFILING_COMMAND_QUEUED; query <= CL_PROFILING_COMMAND_END; ++query) {
      times.push_back(host.Ask<cl_ulong>(&Backend::GetEventProfilingInfo, *done, query));
    }
  }
  return times;
}

TEST(VirtualClock, RisesAndIsTheSameInEveryRun) {
  const std::vector<cl_ulong> times = TimesOfTwoFills();
  EXPECT_EQ(std::ranges::adjacent_find(times, std::greater_equal()), times.end());
  EXPECT_EQ(times, TimesOfTwoFills());
}

TEST_F(Scheduling, ManyThreadsShareAContextAndAQueue) {
  constexpr int kTurns = 200;
  cl_mem shared = Filled(0);
  {
    std::vector<std::jthread> threads;
    for (int n = 1; n <= 4; ++n) {
      threads.emplace_back([&, n] {
        cl_kernel kernel = Kernel();
        cl_command_queue own = Queue();
        for (int i = 0; i < kTurns; ++i) {
          cl_mem buffer = api.CreateBuffer(context, 0, kBytes, nullptr, nullptr);
          Fill(buffer, i, own);
          Add(kernel, buffer, n, own);
          Add(kernel, shared, n, queue);
          EXPECT_EQ(Read(buffer, own), Ints(kCount, i + n));
          api.ReleaseMemObject(buffer);
        }
      });
    }
  }
  EXPECT_EQ(Read(shared), Ints(kCount, 10 * kTurns));
}

TEST_F(Scheduling, AVeryLongQueueRunsWithoutRecursion) {
  constexpr int kLaunches = 70000;
  cl_mem buffer = Filled(0);
  cl_kernel kernel = Kernel();
  for (int i = 0; i < kLaunches; ++i) Add(kernel, buffer, 1);
  EXPECT_EQ(Read(buffer)[0], kLaunches);
}

TEST(NativeKernel, GetsACopyOfItsArgumentsWithTheBuffersInPlace) {
  DeviceProfile profile = Portable();
  profile.execution_capabilities |= CL_EXEC_NATIVE_KERNEL;
  SimulatedHost host({profile});
  cl_mem buffer = host.Filled(1);
  struct Arguments {
    int value;
    void* data;
  } arguments = {5, buffer};
  const void* place = &arguments.data;
  const auto function = [](void* given) {
    const auto& [value, data] = *static_cast<Arguments*>(given);
    static_cast<int*>(data)[7] += value;
  };
  EXPECT_EQ(host.api.EnqueueNativeKernel(host.queue, function, &arguments, sizeof arguments, 1, &buffer, &place, 0,
                                         nullptr, nullptr),
            CL_SUCCESS);
  arguments.value = 0;
  EXPECT_EQ(host.Read(buffer)[7], 6);
}

}  // namespace
}  // namespace cltape::test
