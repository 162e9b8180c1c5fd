// Several threads read a large transfer.
#include <gmock/gmock.h>

#include <numeric>

#include "cltape/trace_reader.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

constexpr size_t kLargeCount = 20 * kChunkSize / sizeof(int) + 3;

// Sends all the numbers, and gets back all but the first of each thousand.
void MoveLargeData(Host& host, int last) {
  Ints sent(kLargeCount);
  std::iota(sent.begin(), sent.end(), 0);
  sent.back() = last;
  cl_mem buffer = host.Buffer(0, nullptr, kLargeCount * sizeof(int));
  host.api.EnqueueWriteBuffer(host.queue, buffer, CL_TRUE, 0, kLargeCount * sizeof(int), sent.data(), 0, nullptr,
                              nullptr);
  constexpr size_t kPitch = 1000 * sizeof(int);
  const Sizes origin = {sizeof(int), 0, 0};
  const Sizes region = {kPitch - sizeof(int), kLargeCount / 1000, 1};
  Ints received(kLargeCount, -1);
  host.api.EnqueueReadBufferRect(host.queue, buffer, CL_TRUE, origin.data(), origin.data(), region.data(), kPitch, 0,
                                 kPitch, 0, received.data(), 0, nullptr, nullptr);
  int64_t wrong = 0;
  for (int i = 0; std::cmp_less(i, region[1] * 1000); ++i) wrong += received[i] != (i % 1000 == 0 ? -1 : i) ? 1 : 0;
  host.See(wrong);
}

TEST(LargeTransfers, ArriveWithEachPieceInItsPlace) {
  EXPECT_THAT(ExpectFaithful([](Host& host) { MoveLargeData(host, 0); }), testing::ElementsAre(0));
}

TEST(LargeTransfers, AreComparedToTheirLastByte) {
  EXPECT_THAT(ExpectCaught([](Host& host) { MoveLargeData(host, host.replaying ? 1 << 24 : 0); }),
              testing::HasSubstr("clEnqueueWriteBuffer"));
}

}  // namespace
}  // namespace cltape::test
