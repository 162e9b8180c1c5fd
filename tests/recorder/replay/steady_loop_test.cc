// Long loops of arguments and launches: each round is checked, however many came before it.
#include <gmock/gmock.h>
#include <malloc.h>

#include <atomic>
#include <thread>

#include "base/os/driver_output.h"
#include "cltape/trace_reader.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;

constexpr int kRounds = 100;
constexpr int kOddRound = 70;

// What a round of the loop does.
struct Round {
  cl_kernel kernel;
  cl_mem buffer;
  cl_command_queue queue;
  int n;
  size_t size = kCount;
  bool sets = true;
  bool launches = true;
  bool finishes = true;
};

void Play(Host& host, const Round& round) {
  host.api.SetKernelArg(round.kernel, 0, sizeof(cl_mem), &round.buffer);
  if (round.sets) host.api.SetKernelArg(round.kernel, 1, sizeof round.n, &round.n);
  if (round.launches) {
    host.api.EnqueueNDRangeKernel(round.queue, round.kernel, 1, nullptr, &round.size, nullptr, 0, nullptr, nullptr);
  }
  host.api.Flush(round.queue);
  if (round.finishes) host.api.Finish(round.queue);
}

// `spare` has objects that were made as the loop's were.
using Change = std::function<void(Round& round, const Round& spare)>;

// The second run differs in one round.
Program Loop(const Change& change, int odd_round = kOddRound) {
  return [=](Host& host) {
    const Round usual = {host.Kernel(), host.Filled(0), host.queue};
    const Round spare = {host.Kernel(), host.Filled(0)};
    for (int i = 0; i < kRounds; ++i) {
      Round round = usual;
      round.n = i;
      if (host.replaying && i == odd_round) change(round, spare);
      Play(host, round);
    }
    host.See(host.Read(usual.buffer));
  };
}

TEST(SteadyLoop, IsReplayedWithItsResult) {
  EXPECT_EQ(ExpectFaithful(Loop([](Round&, const Round&) {}))[0], kRounds * (kRounds - 1) / 2);
}

TEST(SteadyLoop, AChangedValueIsCaughtInAnyRoundAndNamedByItsCall) {
  const ScratchFolder folder;
  const Change change = [](Round& round, const Round&) { round.n = -1; };
  Record(folder / "t.cltape", Loop(change));
  std::vector<uint64_t> numbers;
  const TraceReader trace(folder / "t.cltape");
  RecordStream records = trace.Records(0);
  while (const auto record = records.Next()) {
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call != nullptr && call->function == Function::kSetKernelArg && (*call)[Param::kArgIndex].number == 1) {
      numbers.push_back(call->number);
    }
  }
  ASSERT_EQ(numbers.size(), kRounds);
  for (int i = 0; i < kRounds; ++i) {
    const std::string mismatch = Replay(folder / "t.cltape", Loop(change, i)).mismatch;
    EXPECT_THAT(mismatch, HasSubstr("call " + std::to_string(numbers[i]) + ", clSetKernelArg"));
    EXPECT_THAT(mismatch, HasSubstr("recorded  " + std::to_string(i) + " "));
  }
}

TEST(SteadyLoop, AnyOtherChangeToOneRoundIsCaught) {
  const std::vector<Change> changes = {
      [](Round& round, const Round&) { round.size /= 2; },
      [](Round& round, const Round&) { round.sets = false; },
      [](Round& round, const Round&) { round.launches = false; },
      [](Round& round, const Round& spare) { round.buffer = spare.buffer; },
  };
  for (size_t i = 0; i < changes.size(); ++i) {
    SCOPED_TRACE(i);
    ExpectCaught(Loop(changes[i]));
    ExpectCaught(Loop(changes[i], kRounds - 1));
  }
}

TEST(SteadyLoop, OneRoundTooFewOrTooManyIsCaught) {
  for (const bool reads : {false, true}) {
    for (const int extra : {-1, 1}) {
      ExpectCaught([&](Host& host) {
        const Round round = {host.Kernel(), host.Filled(0), host.queue, 1};
        for (int i = 0; i < kRounds + (host.replaying ? extra : 0); ++i) Play(host, round);
        if (reads) host.Read(round.buffer);
      });
    }
  }
}

TEST(SteadyLoop, ItsBufferIsNotTakenForOneThatHadFewerRounds) {
  for (int fewer = 5; fewer < 12; ++fewer) {
    ExpectCaught([&](Host& host) {
      Round round = {host.Kernel(), nullptr, host.queue, 1};
      const std::array buffers = {host.Filled(0), host.Filled(0)};
      for (const int which : {0, 1}) {
        round.buffer = buffers[which];
        for (int i = 0; i < (which == 0 ? fewer : kRounds); ++i) Play(host, round);
        host.Write(host.Buffer(), Ints(kCount));
      }
      host.Read(buffers[host.replaying ? 0 : 1]);
    });
  }
}

TEST(SteadyLoop, ObjectsMadeAlikeCanStandInForEachOther) {
  ExpectFaithful(Loop([](Round& round, const Round& spare) { round.kernel = spare.kernel; }));
  ExpectFaithful([](Host& host) {
    std::array<Round, 2> rounds = {{{host.Kernel(), host.Filled(0), host.queue, 1},  //
                                    {host.Kernel(), host.Filled(0), host.Queue(), 2}}};
    if (host.replaying) std::swap(rounds[0].buffer, rounds[1].buffer);
    for (int i = 0; i < 2 * kRounds; ++i) Play(host, rounds[i % 2]);
    for (const Round& round : rounds) host.See(host.Read(round.buffer, round.queue));
  });
}

TEST(SteadyLoop, IndependentWorkCanChangeItsOrderHalfWay) {
  ExpectFaithful([](Host& host) {
    const std::array<Round, 2> rounds = {{{host.Kernel(), host.Filled(0), host.queue, 1},  //
                                          {host.Kernel(), host.Filled(1), host.Queue(), 2}}};
    for (int i = 0; i < 2 * kRounds; ++i) Play(host, rounds[(i + (host.replaying && i >= 2 * kOddRound ? 1 : 0)) % 2]);
    for (const Round& round : rounds) host.See(host.Read(round.buffer, round.queue));
  });
}

TEST(SteadyLoop, ObjectsThatHadTheSameLoopStayAlike) {
  for (const bool in_threads : {false, true}) {
    ExpectFaithful([&](Host& host) {
      std::array<Round, 2> rounds = {{{host.Kernel(), host.Filled(0), host.Queue(), 1},  //
                                      {host.Kernel(), host.Filled(0), host.Queue(), 1}}};
      for (const Round& round : rounds) {
        const auto loop = [&] {
          for (int i = 0; i < kRounds; ++i) Play(host, round);
        };
        in_threads ? std::thread(loop).join() : loop();
      }
      host.Add(rounds[host.replaying].kernel, rounds[host.replaying].buffer, 5, rounds[host.replaying].queue);
      host.See(host.Read(rounds[host.replaying].buffer, rounds[host.replaying].queue));
    });
  }
}

TEST(SteadyLoop, AnotherBufferIsCaughtAtItsFirstLaunch) {
  for (int before = 28; before < 36; ++before) {
    int accepted = 0;
    RecordAndReplay([&](Host& host) {
      cl_kernel kernel = host.Kernel();
      const std::array buffers = {host.Filled(0), host.Buffer(), host.Buffer()};
      host.Write(buffers[1], Ints(kCount, 1));
      host.Write(buffers[2], Ints(kCount, 2));
      host.Add(kernel, buffers[0], 1);
      for (int i = 0; i < before; ++i) host.Launch(kernel);
      host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[host.replaying ? 2 : 1]);
      accepted = 0;
      for (int i = 0; i < kRounds; ++i)
        accepted +=
            host.api.EnqueueNDRangeKernel(host.queue, kernel, 1, nullptr, &kCount, nullptr, 0, nullptr, nullptr) == 0;
    });
    EXPECT_EQ(accepted, 0) << before;
  }
}

TEST(SteadyLoop, QueriesAndOtherThreadsCanInterruptIt) {
  ExpectFaithful([](Host& host) {
    const Round round = {host.Kernel(), host.Filled(0), host.queue, 1};
    for (int i = 0; i < 3 * kRounds; ++i) {
      size_t size = 0;
      if (i % kOddRound == (host.replaying ? 50 : 0)) {
        host.api.GetMemObjectInfo(round.buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
        EXPECT_EQ(size, kBytes);
      }
      host.replaying&& i == 2 * kRounds + 20 ? std::thread([&] { Play(host, round); }).join() : Play(host, round);
    }
    host.See(host.Read(round.buffer));
  });
}

TEST(SteadyLoop, ARuleCountsEachValueThatItLeavesUnchecked) {
  const Replayed replayed =
      RecordAndReplay(Loop([](Round& round, const Round&) { round.n = -1; }), {.ignore = {"arg:add:1"}});
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_EQ(replayed.unchecked, kRounds * sizeof(int));
}

TEST(SteadyLoop, BytesAndCallbacksThatWerePendingArriveAtItsFirstFinish) {
  ExpectFaithful([](Host& host) {
    Round round = {host.Kernel(), host.Filled(0), host.queue, 1};
    Ints values(kCount, -1);
    std::atomic<bool> called = false;
    cl_event* read = host.NewEvent();
    host.api.EnqueueReadBuffer(host.queue, host.Filled(7), CL_FALSE, 0, kBytes, values.data(), 0, nullptr, read);
    host.api.SetEventCallback(
        *read, CL_COMPLETE, [](cl_event, cl_int, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; },
        &called);
    for (int i = 0; i < kRounds; ++i) {
      round.finishes = i >= kOddRound;
      Play(host, round);
      if (i != kOddRound) continue;
      EXPECT_EQ(values, Ints(kCount, 7));
      while (!called) std::this_thread::yield();
    }
  });
}

TEST(SteadyLoop, AKernelHoldsOnlyTheBufferThatWasLastSetWithSuccess) {
  ExpectFaithful([](Host& host) {
    Ints first(kCount, 1);
    Ints second(kCount, 2);
    cl_kernel kernel = host.Kernel();
    const std::array buffers = {host.Buffer(CL_MEM_USE_HOST_PTR, first.data()),
                                host.Buffer(CL_MEM_USE_HOST_PTR, second.data())};
    for (int i = 0; i < kRounds; ++i) host.Add(kernel, buffers[i % 2], i);
    host.See(host.api.SetKernelArg(kernel, 0, 3, buffers.data()));
    host.See(host.api.SetKernelArg(kernel, 9, sizeof(cl_mem), buffers.data()));
    host.See(host.api.SetKernelArg(kernel, 9, sizeof(int), reinterpret_cast<void*>(16)));
    host.Launch(kernel);
    for (cl_mem buffer : buffers) host.See(host.Read(buffer));
  });
}

TEST(SteadyLoop, SettingsAfterALaunchAreNotAllReadAtOnce) {
  const auto held_for = [](int settings) {
    size_t held = 0;
    RecordAndReplay([&](Host& host) {
      const Round round = {host.Kernel(), host.Filled(0), host.queue, 1};
      const size_t before = mallinfo2().uordblks;
      Play(host, round);
      held = std::max(mallinfo2().uordblks, before) - before;
      for (int i = 0; i < settings; ++i) host.api.SetKernelArg(round.kernel, 1, sizeof i, &i);
    });
    return held;
  };
  const size_t for_few = held_for(10'000);
  if (for_few == 0) GTEST_SKIP() << "a sanitizer's allocator keeps no such count";
  EXPECT_LT(held_for(50'000), 2 * for_few);
}

TEST(SteadyLoop, WhatALaunchPrintsManyCallsLaterIsPlayedOnceAndInOrder) {
  constexpr int kSettings = 9000;
  for (const bool launches_again : {false, true}) {
    const Program program = [&](Host& host) {
      const auto print = [&](const char* text) {
        if (!host.replaying) PrintAsDriver(text, PrintedBy::kWrite);
      };
      const Round round = {host.Kernel(), host.Filled(0), host.queue, 1};
      Play(host, round);
      for (int i = 0; i < kSettings; ++i) {
        if (i % (kSettings / 3) == 0) print(std::to_string(i).append(" ").c_str());
        host.api.SetKernelArg(round.kernel, 1, sizeof i, &i);
      }
      print("late ");
      if (launches_again) Play(host, round);
      print("last");
    };
    const ScratchFolder folder;
    Record(folder / "t.cltape", program);
    testing::internal::CaptureStdout();
    const std::string mismatch = Replay(folder / "t.cltape", program).mismatch;
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "0 3000 6000 late last");
    EXPECT_EQ(mismatch, "");
  }
}

}  // namespace
}  // namespace cltape::test
