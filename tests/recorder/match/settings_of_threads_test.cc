// A recorded setting that no launch took accepts any value. Threads must not take each other's for their own.
#include <gmock/gmock.h>

#include <barrier>
#include <thread>

#include "recorder/host.h"

namespace cltape::test {
namespace {

// The recorded threads take turns. In the replay the second does all its work first, far ahead of the other.
void WorkOnTwoThreads(Host& host) {
  constexpr int kRounds = 500;
  const std::array queues = {host.Queue(), host.Queue()};
  const std::array kernels = {host.Kernel(), host.Kernel()};
  const std::array buffers = {host.Filled(1), host.Filled(2)};
  std::barrier turn(host.replaying ? 1 : 2);
  const auto work = [&](int own) {
    for (int round = 0; round < kRounds; ++round) {
      for (int unused = 0; unused < round % 5; ++unused) host.api.SetKernelArg(kernels[own], 1, sizeof unused, &unused);
      host.Add(kernels[own], buffers[own], 100 + 2 * round + own, queues[own]);
      host.Read(buffers[own], queues[own]);
      turn.arrive_and_wait();
    }
  };
  std::jthread second(work, 1);
  if (host.replaying) second.join();
  const std::jthread first(work, 0);
}

TEST(SettingsOfThreads, AThreadThatIsFarAheadFindsItsOwn) { EXPECT_EQ(RecordAndReplay(WorkOnTwoThreads).mismatch, ""); }

}  // namespace
}  // namespace cltape::test
