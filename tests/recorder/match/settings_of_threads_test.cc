// A recorded setting that no launch took accepts any value. Threads must not take each other's for their own.
#include <gmock/gmock.h>

#include <barrier>
#include <thread>

#include "recorder/host.h"

namespace cltape::test {
namespace {

// The recorded threads take turns. In the replay one does all its work first, far ahead of the other.
void WorkOnTwoThreads(Host& host, int ahead, bool with_failures) {
  constexpr int kRounds = 500;
  const std::array queues = {host.Queue(), host.Queue()};
  const std::array kernels = {host.Kernel(), host.Kernel()};
  const std::array buffers = {host.Filled(1), host.Filled(2)};
  std::barrier turn(host.replaying ? 1 : 2);
  const auto work = [&](int own) {
    for (int round = 0; round < kRounds; ++round) {
      for (int unused = 0; unused < round % 5; ++unused) host.api.SetKernelArg(kernels[own], 1, sizeof unused, &unused);
      if (with_failures && round % 50 == 0) {
        EXPECT_EQ(host.api.SetKernelArg(kernels[own], 9, sizeof round, &round), CL_INVALID_ARG_INDEX);
      }
      host.Add(kernels[own], buffers[own], 100 + 2 * round + own, queues[own]);
      host.Read(buffers[own], queues[own]);
      turn.arrive_and_wait();
    }
  };
  std::jthread leader(work, ahead);
  if (host.replaying) leader.join();
  const std::jthread follower(work, 1 - ahead);
}

TEST(SettingsOfThreads, AThreadThatIsFarAheadFindsItsOwn) {
  EXPECT_EQ(RecordAndReplay([](Host& host) { WorkOnTwoThreads(host, 1, false); }).mismatch, "");
}

TEST(SettingsOfThreads, MayFailAlike) {
  for (const int ahead : {0, 1})
    EXPECT_EQ(RecordAndReplay([&](Host& host) { WorkOnTwoThreads(host, ahead, true); }).mismatch, "") << ahead;
}

// Their launches can stand in for each other, so one thread may take a setting whose launch it leaves to the other.
TEST(SettingsOfThreads, MayBeTheSameInEachRound) {
  constexpr int kRounds = 1500;
  for (const int waits : {0, 1, 2}) {
    const Replayed replayed = RecordAndReplay([&](Host& host) {
      const std::array queues = {host.Queue(), host.Queue()};
      const std::array kernels = {host.Kernel(), host.Kernel()};
      const std::array buffers = {host.Filled(1), host.Filled(1)};
      std::barrier turn(host.replaying ? 1 : 2);
      const auto work = [&](int own) {
        host.api.SetKernelArg(kernels[own], 0, sizeof(cl_mem), &buffers[own]);
        for (int round = 0; round < kRounds; ++round) {
          host.api.SetKernelArg(kernels[own], 1, sizeof round, &round);
          turn.arrive_and_wait();
          host.api.EnqueueNDRangeKernel(queues[own], kernels[own], 1, nullptr, &kCount, nullptr, 0, nullptr, nullptr);
          for (int i = 0; i < waits; ++i) host.api.Finish(queues[own]);
        }
        host.api.Finish(queues[own]);
      };
      std::jthread leader(work, 0);
      if (host.replaying) leader.join();
      const std::jthread follower(work, 1);
    });
    EXPECT_EQ(replayed.mismatch, "") << waits;
  }
}

}  // namespace
}  // namespace cltape::test
