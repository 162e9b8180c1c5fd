// Threads, events, polling and callbacks replay whatever the timing.
#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>

#include "cltape/trace_reader.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// Starts the threads in one order in the first run, and in the other in the second.
void InThreads(Host& host, int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      std::this_thread::sleep_for(2ms * (host.replaying ? count - i : i));
      work(i);
    });
  }
}

void OnComplete(Host& host, cl_event event, std::function<void(cl_event, cl_int)> body) {
  using Body = decltype(body);
  host.api.SetEventCallback(
      event, CL_COMPLETE,
      [](cl_event ended, cl_int status, void* data) {
        const std::unique_ptr<Body> owned(static_cast<Body*>(data));
        (*owned)(ended, status);
      },
      new Body(std::move(body)));
}

cl_int StatusOf(Host& host, cl_event event) {
  cl_int status = CL_COMPLETE;
  host.api.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

TEST(Threads, WithObjectsAlikeEachGetsItsOwnResults) {
  ExpectFaithful([](Host& host) {
    InThreads(host, 6, [&](int i) {
      cl_command_queue queue = host.Queue();
      cl_mem buffer = host.Buffer();
      cl_kernel kernel = host.Kernel();
      host.Write(buffer, Ints(kCount, 0), queue);
      for (int n = 0; n < 20; ++n) host.Add(kernel, buffer, n < 10 ? 1 : i, queue);
      EXPECT_THAT(host.Read(buffer, queue), Each(10 + 10 * i));
    });
  });
}

TEST(Threads, MayShareAQueueAndAKernelUnderALock) {
  ExpectFaithful([](Host& host) {
    cl_kernel kernel = host.Kernel();
    std::mutex mutex;
    InThreads(host, 4, [&](int i) {
      cl_mem buffer = host.Filled(i);
      for (int n = 0; n < 20; ++n) {
        const std::lock_guard lock(mutex);
        host.Add(kernel, buffer, n);
        if (n % 5 == 0) host.api.Finish(host.queue);
      }
      EXPECT_THAT(host.Read(buffer), Each(i + 190));
    });
  });
}

TEST(Threads, AnotherThreadsWaitMayHappenToSettleSharedMemory) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    alignas(128) std::array<int, kCount> memory{};
    cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
    cl_kernel kernel = host.Kernel();
    const auto finish_elsewhere = [&] { std::jthread([&] { host.api.Finish(host.queue); }); };
    if (host.replaying) finish_elsewhere();
    host.Add(kernel, buffer, 1);
    host.Add(kernel, buffer, 2);
    if (!host.replaying) finish_elsewhere();
    host.Add(kernel, buffer, 4);
    host.See(host.Read(buffer)[0]);
  });
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_THAT(replayed.seen, ElementsAre(7));
}

TEST(Threads, OfAPoolMayTakeOtherTasksOnASharedQueueUnderALock) {
  ExpectFaithful([](Host& host) {
    cl_kernel kernel = host.Kernel();
    std::mutex mutex;
    InThreads(host, 3, [&](int worker) {
      for (int turn = 0; turn < 4; ++turn) {
        const int task = host.replaying ? 11 - 4 * worker - turn : 3 * turn + worker;
        const std::lock_guard lock(mutex);
        cl_mem buffer = host.Buffer();
        cl_event* done = host.NewEvent();
        host.Write(buffer, Ints(kCount, task));
        host.Add(kernel, buffer, 100, nullptr, done);
        host.api.WaitForEvents(1, done);
        host.api.Finish(host.queue);
        EXPECT_THAT(host.Read(buffer), Each(task + 100));
      }
    });
  });
}

TEST(Events, AGarbageCollectorMayWaitForAWriteAtAnotherPlace) {
  ExpectFaithful([](Host& host) {
    const Ints values(kCount, 1);
    cl_mem buffer = host.Buffer();
    cl_kernel kernel = host.Kernel();
    cl_event* written = host.NewEvent();
    host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, values.data(), 0, nullptr, written);
    for (int i = 0; i < 3; ++i) {
      if (i == (host.replaying ? 2 : 0)) host.api.WaitForEvents(1, written);
      host.Add(kernel, buffer, i);
    }
    host.See(host.Read(buffer));
  });
}

TEST(Events, ADroppedPollIsCaughtIfItOrderedTwoQueuesOrBroughtBytes) {
  const auto program = [](bool orders) {
    return [=](Host& host) {
      static int out = 0;
      cl_mem buffer = host.Filled(1);
      cl_command_queue other = host.Queue();
      cl_event* done = host.NewEvent();
      host.api.EnqueueReadBuffer(host.queue, buffer, CL_FALSE, 0, sizeof out, &out, 0, nullptr, done);
      host.api.Flush(host.queue);
      while (!host.replaying && StatusOf(host, *done) > CL_COMPLETE) std::this_thread::yield();
      if (!orders) return;
      host.Write(buffer, {2}, other);
      host.api.Finish(host.queue);
    };
  };
  ExpectCaught(program(true));
  EXPECT_THAT(ExpectCaught(program(false)), HasSubstr("was never waited for"));
}

TEST(Threads, ThatWriteToOneBufferTakeTheirRecordedTurns) {
  ExpectFaithful([](Host& host) {
    cl_mem buffer = host.Filled(0);
    InThreads(host, 4, [&](int i) {
      host.api.EnqueueWriteBuffer(host.queue, buffer, CL_TRUE, i * sizeof i, sizeof i, &i, 0, nullptr, nullptr);
    });
    host.See(host.Read(buffer));
  });
}

TEST(Threads, OneMayMapAndAnotherUnmap) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_mem buffer = host.Filled(0);
                int* mapped = host.Map(buffer, CL_MAP_WRITE);
                const auto unmap = [&] {
                  mapped[0] = 9;
                  host.api.EnqueueUnmapMemObject(host.queue, buffer, mapped, 0, nullptr, nullptr);
                };
                std::async(host.replaying ? std::launch::deferred : std::launch::async, unmap).get();
                host.See(host.Read(buffer)[0]);
              }),
              ElementsAre(9));
}

TEST(Threads, AChangeInOneIsCaught) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                InThreads(host, 3, [&](int i) {
                  host.Write(host.Buffer(), Ints(kCount, host.replaying && i == 1 ? 7 : i), host.Queue());
                });
              }),
              HasSubstr("clEnqueueWriteBuffer"));
}

TEST(Threads, ABlockingCallWaitsForTheThreadThatSetsItsUserEvent) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_mem buffer = host.Buffer();
                cl_event gate = host.UserEvent();
                Ints values(kCount, host.replaying ? 1 : 2);
                const std::jthread setter([&] {
                  std::this_thread::sleep_for(50ms);
                  values.assign(kCount, 3);
                  host.api.SetUserEventStatus(gate, CL_COMPLETE);
                });
                host.api.EnqueueWriteBuffer(host.queue, buffer, CL_TRUE, 0, kBytes, values.data(), 1, &gate, nullptr);
                host.See(host.Read(buffer));
              }),
              Each(3));
}

TEST(Threads, AWaitForACallThatDoesNotComeEndsAfterTheStallTimeAndNamesIt) {
  const Replayed replayed = RecordAndReplay(
      [](Host& host) {
        cl_event gate = host.UserEvent();
        host.api.EnqueueMarkerWithWaitList(host.queue, 1, &gate, host.NewEvent());
        const std::jthread setter([&] {
          if (!host.replaying) host.api.SetUserEventStatus(gate, CL_COMPLETE);
        });
        host.api.Finish(host.queue);
      },
      {.stall_time = 50ms});
  EXPECT_THAT(replayed.mismatch, HasSubstr("clSetUserEventStatus(event#1, CL_COMPLETE) did not come within 50 ms"));
}

TEST(Events, OnAnOutOfOrderQueueAWaitDeliversOnlyWhatItFollows) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    cl_command_queue queue = host.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    std::array<int, 3> out = {-1, -1, -1};
    const std::array events = {host.NewEvent(), host.NewEvent(), host.NewEvent()};
    host.api.EnqueueReadBuffer(queue, host.Filled(1), CL_FALSE, 0, 4, out.data(), 0, nullptr, events[0]);
    host.api.EnqueueReadBuffer(queue, host.Filled(3), CL_FALSE, 0, 4, &out[2], 1, events[0], events[2]);
    cl_event gate = host.UserEvent();  // So that the recorded program can't have seen it early either.
    host.api.EnqueueReadBuffer(queue, host.Filled(2), CL_FALSE, 0, 4, &out[1], 1, &gate, events[1]);
    host.api.WaitForEvents(1, events[2]);
    host.api.SetUserEventStatus(gate, CL_COMPLETE);
    if (host.replaying) host.See({out[0], out[1], out[2]});
    host.api.Finish(queue);
    host.See(out[1]);
  });
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_THAT(replayed.seen, ElementsAre(1, -1, 3, 2));
}

TEST(Events, PollingEndsWithTheBytesThereAndNotBeforeTheGateOpens) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_event gate = host.UserEvent();
                cl_event* done = host.NewEvent();
                int out = -1;
                host.api.EnqueueReadBuffer(host.queue, host.Filled(5), CL_FALSE, 0, 4, &out, 1, &gate, done);
                for (int i = 0; i < (host.replaying ? 5000 : 1); ++i) EXPECT_GT(StatusOf(host, *done), CL_COMPLETE);
                host.api.SetUserEventStatus(gate, CL_COMPLETE);
                do {
                  host.api.Flush(host.queue);
                } while (StatusOf(host, *done) > CL_COMPLETE);
                host.See(out);
              }),
              ElementsAre(5));
}

TEST(Events, ProfilingTimesAreServedToTheirOwnEvents) {
  const ScratchFolder folder;
  const auto program = [](Host& host) {
    for (int i = 0; i < 3; ++i) {
      cl_event* done = host.NewEvent();
      host.Add(host.Kernel(), host.Filled(0), 1, host.Queue(CL_QUEUE_PROFILING_ENABLE), done);
      host.api.WaitForEvents(1, done);
      cl_ulong time = 0;
      host.api.GetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
      host.See(static_cast<int64_t>(time));
    }
  };
  const auto times = Record(folder / "t.cltape", program);
  EXPECT_LT(times[0], times[2]);
  EXPECT_EQ(Replay(folder / "t.cltape", program).seen, times);
}

// A replay drops what it knows of released objects.
TEST(Events, TimesOutlastTheRecordedReleaseOfAnEventThatTheRunKeeps) {
  const ScratchFolder folder;
  const auto program = [](bool keeps_first) {
    return [=](Host& host) {
      const auto see_time = [&](cl_event event) {
        cl_ulong time = 0;
        host.api.GetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
        host.See(static_cast<int64_t>(time));
      };
      cl_command_queue queue = host.Queue(CL_QUEUE_PROFILING_ENABLE);
      cl_kernel kernel = host.Kernel();
      cl_mem buffer = host.Filled(0);
      cl_event first = nullptr;
      for (int i = 0; i < 700; ++i) {
        cl_event done = nullptr;
        host.Add(kernel, buffer, 1, queue, &done);
        host.api.WaitForEvents(1, &done);
        see_time(done);
        i == 0 && keeps_first ? void(first = done) : void(host.api.ReleaseEvent(done));
      }
      if (first != nullptr) see_time(first);
    };
  };
  auto times = Record(folder / "t.cltape", program(false));
  times.push_back(times.at(0));
  EXPECT_EQ(Replay(folder / "t.cltape", program(true)).seen, times);
}

TEST(Events, DeviceTimesAreRecordedWithoutTheProgramSeeingProfiling) {
  const ScratchFolder folder;
  const auto program = [](Host& host) {
    cl_event* done = host.NewEvent();
    cl_mem buffer = host.Filled(0);
    host.Add(host.Kernel(), buffer, 1, nullptr, done);
    host.Read(buffer);
    cl_ulong answer = 1;
    host.api.GetCommandQueueInfo(host.queue, CL_QUEUE_PROPERTIES, sizeof answer, &answer, nullptr);
    host.See(static_cast<int64_t>(answer));
    host.See(host.api.GetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof answer, &answer, nullptr));
  };
  EXPECT_THAT(Record(folder / "t.cltape", program, {.timing = true}), ElementsAre(0, CL_PROFILING_INFO_NOT_AVAILABLE));
  EXPECT_EQ(Replay(folder / "t.cltape", program).mismatch, "");
  const TraceReader trace(folder / "t.cltape");
  RecordStream records = trace.Records(0);
  int timed = 0;
  while (const auto record = records.Next()) {
    const auto* times = std::get_if<DeviceTimes>(&record->body);
    timed += times != nullptr && times->started != 0 && times->ended >= times->started;
  }
  EXPECT_EQ(timed, 2);
}

TEST(Callbacks, MayCallOpenClWithAnEventThatTheProgramHasReleased) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_mem buffer = host.Filled(5);
                cl_command_queue other = host.Queue();
                cl_event gate = host.UserEvent();
                cl_event done = nullptr;
                int out = 0;
                std::promise<void> called;
                host.api.EnqueueReadBuffer(host.queue, buffer, CL_FALSE, 0, 4, &out, 1, &gate, &done);
                OnComplete(host, done, [&](cl_event event, cl_int) {
                  cl_command_type type = 0;
                  host.api.GetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
                  host.See({out, type == CL_COMMAND_READ_BUFFER});
                  host.api.EnqueueWriteBuffer(other, buffer, CL_FALSE, 4, 4, &out, 0, nullptr, nullptr);
                  called.set_value();
                });
                host.api.ReleaseEvent(done);
                for (int i = 0; i < 300; ++i)
                  host.api.ReleaseMemObject(host.api.CreateBuffer(host.context, 0, 4, nullptr, nullptr));
                host.api.SetUserEventStatus(gate, CL_COMPLETE);
                called.get_future().wait();
                host.api.Finish(other);
              }),
              ElementsAre(5, 1));
}

TEST(Callbacks, MayEachEnqueueAndFlushTheNextStep) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_kernel kernel = host.Kernel();
                cl_mem buffer = host.Filled(0);
                std::latch flushed(100);
                std::function<void(int)> step = [&](int left) {
                  cl_event* done = host.NewEvent();
                  host.Add(kernel, buffer, 1, nullptr, done);
                  if (left > 1) OnComplete(host, *done, [&step, left](cl_event, cl_int) { step(left - 1); });
                  host.api.Flush(host.queue);
                  flushed.count_down();
                };
                step(100);
                flushed.wait();
                host.See(host.Read(buffer));
              }),
              Each(100));
}

TEST(Callbacks, RunInTheirRecordedOrderAndBeforeTheCallThatOutlastedThem) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    cl_event gate = host.UserEvent();
    std::atomic<int> count = 0;
    for (int i = 0; i < 5; ++i) {
      cl_event* done = host.NewEvent();
      host.api.EnqueueMarkerWithWaitList(host.queue, 1, &gate, done);
      OnComplete(host, *done, [&](cl_event, cl_int) { ++count; });
    }
    host.See(count);
    host.api.SetUserEventStatus(gate, CL_COMPLETE);
    while (!host.replaying && count < 5) std::this_thread::sleep_for(1ms);
    if (!host.replaying) std::this_thread::sleep_for(100ms);
    host.api.Finish(host.queue);
    host.See(count);
  });
  EXPECT_THAT(replayed.seen, ElementsAre(0, 5));
}

TEST(Callbacks, DestructorsRunAtTheLastRelease) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_mem buffer = host.api.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr);
                std::promise<void> last_ran;
                const std::future<void> ran = last_ran.get_future();
                host.api.SetMemObjectDestructorCallback(
                    buffer, [](cl_mem, void* data) { static_cast<std::promise<void>*>(data)->set_value(); }, &last_ran);
                host.api.SetMemObjectDestructorCallback(
                    buffer, [](cl_mem, void* data) { static_cast<Host*>(data)->See(1); }, &host);
                host.api.SetMemObjectDestructorCallback(
                    buffer, [](cl_mem, void* data) { static_cast<Host*>(data)->See(2); }, &host);
                host.api.RetainMemObject(buffer);
                host.api.ReleaseMemObject(buffer);
                host.See(0);
                host.api.ReleaseMemObject(buffer);
                // A driver may run them later. PoCL doesn't, and so the replay of its trace must not.
                if (host.IsOnNvidia()) {
                  ASSERT_EQ(ran.wait_for(10s), std::future_status::ready);
                }
                host.See(3);
              }),
              ElementsAre(0, 2, 1, 3));
}

TEST(Callbacks, AnSvmFreeCallbackGetsThisRunsPointers) {
  ExpectFaithful([](Host& host) {
    struct State {
      Host& host;
      void* svm;
      std::promise<bool> same;
    } state{host, host.api.SVMAlloc(host.context, CL_MEM_READ_WRITE, kBytes, 0), {}};
    std::array pointers = {state.svm};
    host.api.EnqueueSVMFree(
        host.queue, 1, pointers.data(),
        [](cl_command_queue, cl_uint count, void** freed, void* data) {
          State& known = *static_cast<State*>(data);
          known.host.api.SVMFree(known.host.context, freed[0]);
          known.same.set_value(count == 1 && freed[0] == known.svm);
        },
        &state, 0, nullptr, nullptr);
    host.api.Finish(host.queue);
    EXPECT_TRUE(state.same.get_future().get());
  });
}

TEST(Callbacks, AfterAMismatchAProgramThatWaitsOrPollsIsLetGo) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    cl_event gate = host.UserEvent();
    cl_event* done = host.NewEvent();
    std::promise<cl_int> called;
    host.api.EnqueueMarkerWithWaitList(host.queue, 1, &gate, done);
    OnComplete(host, *done, [&](cl_event, cl_int status) { called.set_value(status); });
    host.Filled(host.replaying ? 1 : 2);
    host.api.SetUserEventStatus(gate, CL_COMPLETE);
    host.See(called.get_future().get());
    cl_int status = CL_QUEUED;
    host.api.GetEventInfo(*done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    host.See(status);
  });
  EXPECT_THAT(replayed.seen, ElementsAre(CL_INVALID_OPERATION, CL_COMPLETE));
}

}  // namespace
}  // namespace cltape::test
