// Edits that change no result replay from the old trace, and their wrong neighbours don't.
#include <gmock/gmock.h>

#include <thread>

#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;

Program WithSource(const std::string& before, const std::string& after, const std::string& options = "") {
  return [=](Host& host) {
    cl_mem buffer = host.Filled(1);
    host.Add(host.Kernel(host.replaying ? after : before, "add", options), buffer, 2);
    host.See(host.Read(buffer));
  };
}

void StartRead(Host& host, cl_mem buffer, Ints& values, cl_event* done = nullptr) {
  host.api.EnqueueReadBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, values.data(), 0, nullptr, done);
}

TEST(Edits, CommentsAndSpacingAreFreeUnlessTheKernelCanTell) {
  ExpectFaithful(
      WithSource(kAdd, "// Adds.\r\nkernel void add(global int *a,\r\n\tint n)\r\n{ a[ get_global_id(0) ]+=n; }\r\n"));
  const std::string head = "kernel void add(global int* a, int n) { a[get_global_id(0)] += ";
  ExpectCaught(WithSource(head + "n - -n; }", head + "n-- -n; }"));
  ExpectCaught(WithSource(head + "__LINE__; }", '\n' + head + "__LINE__; }"));
  ExpectCaught(WithSource(head + "L; }", '\n' + head + "L; }", "-DL=__LINE__"));
  ExpectCaught(
      WithSource("#define S(x) sizeof #x\n" + head + "S(n+n); }", "#define S(x) sizeof #x\n" + head + "S(n + n); }"));
}

TEST(Edits, WhatFollowsAnImpossiblePropertyIsNotCompared) {
  const auto program = [](cl_queue_properties name) {
    return [=](Host& host) {
      const cl_queue_properties list[] = {name, host.replaying ? 1U << 20 : 1U << 21, 0};
      EXPECT_EQ(host.api.CreateCommandQueueWithProperties(host.context, host.device, list, nullptr), nullptr);
    };
  };
  ExpectFaithful(program(~cl_queue_properties{0}));
  ExpectCaught(program(CL_QUEUE_PROPERTIES));
}

TEST(Edits, SpacingInOptionsIsFree) {
  ExpectFaithful([](Host& host) { host.Kernel(kAdd, "add", host.replaying ? " -D X=1\r\n\t-w " : "-DX=1 -w"); });
}

TEST(Edits, FlushesFinishesMarkersAndEventsComeAndGo) {
  for (const bool added : {false, true}) {
    ExpectFaithful([=](Host& host) {
      const bool more = host.replaying == added;
      cl_mem buffer = host.Filled(1);
      cl_kernel kernel = host.Kernel();
      for (int round = 0; round < 3; ++round) {
        cl_event* done = more ? host.NewEvent() : nullptr;
        host.Add(kernel, buffer, round, host.queue, done);
        if (!more) continue;
        host.api.Flush(host.queue);
        host.api.EnqueueMarkerWithWaitList(host.queue, 1, done, host.NewEvent());
        host.api.EnqueueBarrierWithWaitList(host.queue, 0, nullptr, nullptr);
        round == 0 ? host.api.WaitForEvents(1, done) : host.api.Finish(host.queue);
      }
      host.See(host.Read(buffer));
    });
  }
}

TEST(Edits, ArgumentsMayBeSetOnceOrAgainAndAnOffsetMayBeZero) {
  for (const bool added : {false, true}) {
    ExpectFaithful([=](Host& host) {
      const bool more = host.replaying == added;
      cl_mem buffer = host.Filled(1);
      cl_kernel kernel = host.Kernel();
      host.Add(kernel, buffer, 2);
      for (int i = 0; more && i < 2; ++i) host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
      host.api.EnqueueNDRangeKernel(host.queue, kernel, 1, more ? kZero.data() : nullptr, &kCount, nullptr, 0, nullptr,
                                    nullptr);
      host.See(host.Read(buffer));
    });
  }
}

TEST(Edits, AnArgumentThatWasOverwrittenCannotStandForAnother) {
  ExpectCaught([](Host& host) {
    cl_mem buffer = host.Filled(1);
    cl_kernel kernel = host.Kernel();
    const int first = 2;
    if (!host.replaying) host.api.SetKernelArg(kernel, 1, sizeof first, &first);
    host.Add(kernel, buffer, host.replaying ? 3 : 2);
    host.See(host.Read(buffer));
  });
}

TEST(Edits, LaunchesOnOtherBuffersChangePlacesUnlessTheyPrint) {
  const auto swapped = [](const std::string& source) {
    return [=](Host& host) {
      const std::array buffers = {host.Filled(1), host.Filled(2)};
      cl_kernel kernel = host.Kernel(source);
      for (const int i : {int{host.replaying}, int{!host.replaying}}) host.Add(kernel, buffers[i], 10 * i);
      for (cl_mem buffer : buffers) host.See(host.Read(buffer));
    };
  };
  ExpectFaithful(swapped(kAdd));
  EXPECT_THAT(ExpectCaught(swapped("kernel void add(global int* a, int n) { if (n < 0) printf(\"%d\", *a); }")),
              HasSubstr("their order can matter"));
}

TEST(Edits, DataThatWentToTheOtherBufferIsNamedByItsUpload) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                const std::array buffers = {host.Buffer(), host.Buffer()};
                for (const int i : {0, 1}) host.Write(buffers[i], Ints(kCount, host.replaying ? 1 - i : i));
                host.Add(host.Kernel(), buffers[0], 1);
                host.Read(buffers[0]);
              }),
              HasSubstr("argument 0 has what call 8 (clEnqueueWriteBuffer) left there; in the recording, what call 7"));
}

TEST(Edits, BlockingReadsMayBecomeOneWaitAndTheOtherWayRound) {
  for (const bool added : {false, true}) {
    ExpectFaithful([=](Host& host) {
      const std::array buffers = {host.Filled(1), host.Filled(2)};
      std::array values = {Ints(kCount), Ints(kCount)};
      for (const int i : {0, 1})
        host.replaying == added ? StartRead(host, buffers[i], values[i]) : void(values[i] = host.Read(buffers[i]));
      if (host.replaying == added) host.api.Finish(host.queue);
      for (const Ints& read : values) host.See(read);
    });
  }
}

TEST(Edits, AReadMustArriveBeforeTheWorkThatCameAfterItsWait) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                cl_kernel kernel = host.Kernel();
                cl_mem buffer = host.Filled(1);
                Ints values(kCount);
                StartRead(host, buffer, values);
                if (!host.replaying) host.api.Finish(host.queue);
                host.Add(kernel, buffer, 1);
                host.api.Finish(host.queue);
              }),
              HasSubstr("comes before the program has waited for call 9 (clEnqueueReadBuffer)"));
}

TEST(Edits, ALaterFinishIsNoSubstituteForTheWaitBeforeAUse) {
  for (const bool blocked : {false, true}) {
    ExpectCaught([=](Host& host) {
      cl_mem buffer = host.Filled(1);
      Ints values(kCount);
      cl_event* done = host.NewEvent();
      const cl_bool blocks = blocked && !host.replaying ? CL_TRUE : CL_FALSE;
      host.api.EnqueueReadBuffer(host.queue, buffer, blocks, 0, kBytes, values.data(), 0, nullptr, done);
      if (!blocked && !host.replaying) host.api.WaitForEvents(1, done);
      host.api.Finish(host.queue);
    });
  }
}

TEST(Edits, TimesNeedTheirWait) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    cl_command_queue timed = host.Queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event* done = host.NewEvent();
    host.Add(host.Kernel(), host.Filled(1), 1, timed, done);
    if (!host.replaying) host.api.WaitForEvents(1, done);
    cl_ulong time = 0;
    host.api.GetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
    host.api.Finish(timed);
  });
  EXPECT_THAT(replayed.mismatch, HasSubstr("CL_PROFILING_COMMAND_END) comes before the program has waited"));
}

TEST(Edits, ALaunchThatReadsTheHostsMemoryKeepsItsWait) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                static Ints values(kCount, 1);
                cl_mem other = host.Filled(1);
                cl_mem lent = host.Buffer(CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, values.data());
                host.Add(host.Kernel("kernel void add(global int* a, int n) {}"), lent, 1);
                if (!host.replaying) host.api.Finish(host.queue);
                host.Read(other);
              }),
              HasSubstr("comes before the program has waited"));
}

TEST(Edits, TransfersOfTheSameHostMemoryKeepTheirOrder) {
  for (const auto& [first_reads, second_reads] : {std::pair{true, false}, {false, true}, {true, true}}) {
    const Replayed replayed = RecordAndReplay([reads = std::array{first_reads, second_reads}](Host& host) {
      const std::array queues = {host.queue, host.Queue()};
      const std::array buffers = {host.Filled(1), host.Filled(2)};
      const std::array events = {host.NewEvent(), host.NewEvent()};
      Ints values(kCount);
      for (const int i : {0, 1}) {
        cl_event* wait = i == 1 && !host.replaying ? events[0] : nullptr;
        const cl_uint count = wait != nullptr ? 1 : 0;
        reads[i] ? host.api.EnqueueReadBuffer(queues[i], buffers[i], CL_FALSE, 0, kBytes, values.data(), count, wait,
                                              events[i])
                 : host.api.EnqueueWriteBuffer(queues[i], buffers[i], CL_FALSE, 0, kBytes, values.data(), count, wait,
                                               events[i]);
        host.api.Flush(queues[i]);
      }
      for (cl_command_queue queue : queues) host.api.Finish(queue);
    });
    EXPECT_THAT(replayed.mismatch, HasSubstr("shares memory on the host")) << first_reads << second_reads;
  }
}

TEST(Edits, ACallbacksEventMustStillCoverItsRead) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    cl_command_queue other = host.Queue();
    Ints values(kCount);
    cl_event* read = host.NewEvent();
    cl_event* marker = host.NewEvent();
    StartRead(host, host.Filled(1), values, read);
    host.api.Flush(host.queue);
    host.api.EnqueueMarkerWithWaitList(other, host.replaying ? 0 : 1, host.replaying ? nullptr : read, marker);
    host.api.SetEventCallback(
        *marker, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr);
    host.api.Finish(other);
    host.api.Finish(host.queue);
  });
  EXPECT_THAT(replayed.mismatch, HasSubstr("is for an event that does not wait for call"));
}

TEST(Edits, ThreadsGetTheTimesOfTheirOwnMarkers) {
  const Program program = [](Host& host) {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int n = 0; n < 4; ++n) {
      threads.emplace_back([&host, n] {
        cl_command_queue timed = host.Queue(CL_QUEUE_PROFILING_ENABLE);
        cl_mem buffer = host.Buffer();
        for (int round = 0; round < 5; ++round) {
          const std::array marks = {host.NewEvent(), host.NewEvent()};
          host.api.EnqueueMarkerWithWaitList(timed, 0, nullptr, marks[0]);
          host.Write(buffer, Ints(kCount, n), timed);
          host.api.EnqueueMarkerWithWaitList(timed, 0, nullptr, marks[1]);
          host.api.Finish(timed);
          cl_ulong time = 0;
          for (cl_event* mark : marks)
            host.api.GetEventProfilingInfo(*mark, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
        }
      });
    }
  };
  const ScratchFolder folder;
  Record(folder / "t.cltape", program);
  for (int run = 0; run < 10; ++run) EXPECT_EQ(Replay(folder / "t.cltape", program).mismatch, "");
}

TEST(Edits, TheLastWaitMustStay) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                host.Add(host.Kernel(), host.Filled(1), 1);
                if (!host.replaying) host.api.Finish(host.queue);
              }),
              HasSubstr("was never waited for"));
}

TEST(Edits, ASourceMustStayUntilAWriteThatNoLongerBlocksHasEnded) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    Ints values(kCount, 1);
    cl_mem buffer = host.Buffer();
    host.api.EnqueueWriteBuffer(host.queue, buffer, host.replaying ? CL_FALSE : CL_TRUE, 0, kBytes, values.data(), 0,
                                nullptr, nullptr);
    values[3] = 2;
    host.Read(buffer);
  });
  EXPECT_THAT(replayed.mismatch, HasSubstr("its source was changed"));
}

TEST(Edits, AnotherQueueMayWaitByAFlushedEventInPlaceOfAFinish) {
  enum Way : uint8_t { kFinish, kEvent, kUnflushedEvent, kNone };
  const auto program = [](Way before, Way after) {
    return [=](Host& host) {
      const Way way = host.replaying ? after : before;
      cl_command_queue other = host.Queue();
      cl_mem buffer = host.Filled(0);
      cl_event* done = host.NewEvent();
      host.Add(host.Kernel(), buffer, 1, host.queue, done);
      if (way == kFinish) host.api.Finish(host.queue);
      if (way == kEvent) host.api.Flush(host.queue);
      if (way == kEvent || way == kUnflushedEvent) host.api.EnqueueBarrierWithWaitList(other, 1, done, nullptr);
      host.See(host.Read(buffer, other));
      host.api.Finish(host.queue);
    };
  };
  ExpectFaithful(program(kFinish, kEvent));
  ExpectFaithful(program(kEvent, kFinish));
  EXPECT_THAT(ExpectCaught(program(kEvent, kNone)), HasSubstr("is not ordered after call 12 (clEnqueueNDRangeKernel)"));
  EXPECT_THAT(RecordAndReplay(program(kEvent, kUnflushedEvent)).mismatch, HasSubstr("which is not flushed"));
}

TEST(Edits, EachOfSeveralUnorderedLaunchesMustStillWaitForTheirUpload) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                cl_command_queue loose = host.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
                cl_kernel kernel = host.Kernel("kernel void add(global int* a, int n) {}");
                cl_mem buffer = host.Buffer();
                const Ints values(kCount, 1);
                cl_event* sent = host.NewEvent();
                host.api.EnqueueWriteBuffer(loose, buffer, CL_FALSE, 0, kBytes, values.data(), 0, nullptr, sent);
                host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
                host.api.SetKernelArg(kernel, 1, sizeof(int), values.data());
                for (int i = 0; i < 3; ++i) {
                  const bool waits = i < 2 || !host.replaying;
                  host.api.EnqueueNDRangeKernel(loose, kernel, 1, nullptr, &kCount, nullptr, waits ? 1 : 0,
                                                waits ? sent : nullptr, nullptr);
                }
                host.api.Finish(loose);
              }),
              HasSubstr("(clEnqueueWriteBuffer), with which it shares buffer#1"));
}

TEST(Edits, SvmMayNotBeFreedEarlier) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    void* svm = host.api.SVMAlloc(host.context, 0, kBytes, 0);
    host.api.EnqueueSVMMemFill(host.queue, svm, kZero.data(), 4, kBytes, 0, nullptr, nullptr);
    if (!host.replaying) host.api.Finish(host.queue);
    host.api.SVMFree(host.context, svm);
    host.api.Finish(host.queue);
  });
  EXPECT_THAT(replayed.mismatch,
              testing::AllOf(HasSubstr("clSVMFree"), HasSubstr("comes before the program has waited")));
}

// The second run on the driver is the judge of the answers.
TEST(Edits, NewQueriesAreAnsweredAsTheDriverWould) {
  const Program program = [](Host& host) {
    cl_kernel kernel = host.Kernel();
    cl_mem buffer = host.Buffer(CL_MEM_READ_WRITE);
    host.Write(buffer, Ints(kCount));
    cl_event* done = host.replaying ? host.NewEvent() : nullptr;
    host.Add(kernel, buffer, 1, host.queue, done);
    host.api.Finish(host.queue);
    if (!host.replaying) return;
    const auto ask = [&](auto query, auto object, cl_uint name) {
      std::array<char, 256> answer{};
      size_t size = 0;
      host.See((host.api.*query)(object, name, answer.size(), answer.data(), &size));
      host.SeeBytes(answer.data(), size);
    };
    for (const cl_uint name : {CL_DEVICE_NAME, CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_WORK_ITEM_SIZES})
      ask(&Backend::GetDeviceInfo, host.device, name);
    ask(&Backend::GetPlatformInfo, host.platform, CL_PLATFORM_NAME);
    ask(&Backend::GetContextInfo, host.context, CL_CONTEXT_NUM_DEVICES);
    ask(&Backend::GetCommandQueueInfo, host.queue, CL_QUEUE_PROPERTIES);
    for (const cl_uint name : {CL_MEM_SIZE, CL_MEM_TYPE, CL_MEM_FLAGS, CL_MEM_OFFSET})
      ask(&Backend::GetMemObjectInfo, buffer, name);
    ask(&Backend::GetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    for (const cl_uint name : {CL_EVENT_COMMAND_TYPE, CL_EVENT_COMMAND_EXECUTION_STATUS})
      ask(&Backend::GetEventInfo, *done, name);
  };
  const ScratchFolder folder;
  const Replayed replayed = RecordAndReplay(program);
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_EQ(replayed.seen, Record(folder / "t.cltape", program, {}, true));
}

}  // namespace
}  // namespace cltape::test
