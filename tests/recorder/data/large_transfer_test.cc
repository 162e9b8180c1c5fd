// Several threads read a large transfer.
#include <gmock/gmock.h>
#include <sys/mman.h>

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

// A blocking write is read before the driver has accepted it.
TEST(LargeTransfers, AWriteThatIsRefusedMayHaveASourceThatCannotBeRead) {
  constexpr size_t kSize = kLargeCount * sizeof(int);
  auto* source = static_cast<char*>(mmap(nullptr, kSize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(source + 7 * kChunkSize, kChunkSize, PROT_NONE), 0);
  const std::vector<int64_t> seen = ExpectFaithful([&](Host& host) {
    cl_mem buffer = host.Buffer(CL_MEM_HOST_NO_ACCESS, nullptr, kSize);
    host.See(host.api.EnqueueWriteBuffer(host.queue, buffer, CL_TRUE, 0, kSize, source, 0, nullptr, nullptr));
  });
  EXPECT_THAT(seen, testing::ElementsAre(CL_INVALID_OPERATION));
  munmap(source, kSize);
}

TEST(LargeTransfers, AWriteOfWhatAnEarlierReadBringsSendsThoseBytes) {
  const std::vector<int64_t> seen = ExpectFaithful([](Host& host) {
    constexpr size_t kSize = kLargeCount * sizeof(int);
    Ints staged(kLargeCount, 5);
    cl_mem from = host.Buffer(CL_MEM_COPY_HOST_PTR, staged.data(), kSize);
    cl_mem to = host.Buffer(0, nullptr, kSize);
    std::ranges::fill(staged, host.replaying ? 1 : 2);
    host.api.EnqueueReadBuffer(host.queue, from, CL_FALSE, 0, kSize, staged.data(), 0, nullptr, nullptr);
    host.api.EnqueueWriteBuffer(host.queue, to, CL_TRUE, 0, kSize, staged.data(), 0, nullptr, nullptr);
    host.See(host.Read(to).back());
  });
  EXPECT_THAT(seen, testing::ElementsAre(5));
}

TEST(LargeTransfers, AreComparedToTheirLastByte) {
  EXPECT_THAT(ExpectCaught([](Host& host) { MoveLargeData(host, host.replaying ? 1 << 24 : 0); }),
              testing::HasSubstr("clEnqueueWriteBuffer"));
}

}  // namespace
}  // namespace cltape::test
