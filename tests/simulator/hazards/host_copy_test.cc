// Small launches on a large host_ptr are checked as any others are.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

// Linux tells which pages of private memory were written, and not of shared memory.
class LargeHostPtr : public testing::TestWithParam<int> {
 protected:
  static constexpr size_t kInts = size_t{1} << 20;
  static constexpr size_t kLargeBytes = kInts * sizeof(int);
  static constexpr size_t kMapped = kLargeBytes + 64;
  static constexpr int kPoison = 0x7ffda7c3;

  LargeHostPtr() {
    for (int i = 0; i < 24; ++i) Poke(buffer, 100);
    host.Unmap(buffer, host.api.EnqueueMapBuffer(host.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1024, 0, nullptr, nullptr,
                                                 nullptr));
  }

  void Poke(cl_mem target, size_t at) {
    host.Add(kernel, target, static_cast<int>(at));
    host.api.Finish(host.queue);
  }

  const std::shared_ptr<void> pages{mmap(nullptr, kMapped, PROT_READ | PROT_WRITE, GetParam() | MAP_ANONYMOUS, -1, 0),
                                    [](void* start) { munmap(start, kMapped); }};
  int* const memory = static_cast<int*>(pages.get()) + 4;
  SimulatedHost host;
  cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory, kLargeBytes);
  cl_kernel kernel = host.Kernel(kPoke, "poke");
};
INSTANTIATE_TEST_SUITE_P(, LargeHostPtr, testing::Values(MAP_PRIVATE, MAP_SHARED));

TEST_P(LargeHostPtr, EachLaunchPoisonsWhatItChanged) {
  EXPECT_THAT(host.gpu.suspicions().IfFailed(), testing::IsEmpty());
  for (const size_t at : {size_t{0}, kInts / 2, kInts / 2 + 1, kInts - 1}) {
    Poke(buffer, at);
    EXPECT_EQ(memory[at], kPoison) << at;
  }
  EXPECT_THAT(host.gpu.suspicions().IfFailed(), testing::ElementsAre(testing::HasSubstr("was stale")));
}

TEST_P(LargeHostPtr, TheNextLaunchFindsAChangeByTheHost) {
  for (const size_t at : {kInts / 2, size_t{0}, kInts - 1}) {
    memory[at] = 5;
    Poke(buffer, 100);
    ASSERT_EQ(host.gpu.hazards().size(), 1U) << at;
    EXPECT_THAT(host.gpu.hazards()[0].message, testing::HasSubstr("changed byte " + std::to_string(at * sizeof(int))));
    host.gpu.ClearHazards();
  }
}

TEST_P(LargeHostPtr, ALaunchOnAnotherPartDoesNotHideAChange) {
  memory[kInts - 5000] = 5;
  Poke(host.SubBuffer(buffer, {0, kLargeBytes / 2}), 100);
  EXPECT_THAT(host.TakeHazards(), testing::IsEmpty());
  Poke(buffer, 100);
  EXPECT_THAT(host.TakeHazards(), testing::ElementsAre(testing::HasSubstr("the host changed byte")));
}

TEST_P(LargeHostPtr, NewPagesInItsPlaceAreAChange) {
  ASSERT_EQ(mmap(pages.get(), kMapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
            pages.get());
  memory[kInts / 2] = 5;
  Poke(buffer, 100);
  EXPECT_THAT(host.TakeHazards(), testing::ElementsAre(testing::HasSubstr("the host changed byte")));
}

}  // namespace
}  // namespace cltape::test
