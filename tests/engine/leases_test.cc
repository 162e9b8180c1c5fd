#include "engine/run/shadow/leases.h"

#include <numeric>
#include <thread>

#include "engine/engine_bench.h"

namespace cltape::test::leases {
namespace {

using engine::Leases;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Leases, APageIsHeldByItsFirstThreadAndSharedByASecondUntilTheNextLaunch) {
  uint64_t page = 0;
  Leases leases(Leases::kMostThreads);
  leases.SetThreads(2);
  uint64_t first = leases.TokenOf(0);
  uint64_t second = leases.TokenOf(1);
  EXPECT_TRUE(leases.Take(page, first, true));
  leases.LetGo(first);
  EXPECT_NE(page, first);
  EXPECT_TRUE(leases.Take(page, first, true));
  leases.LetGo(first);
  EXPECT_FALSE(leases.Take(page, second, true));
  EXPECT_FALSE(leases.Take(page, first, true));

  Leases next(leases.NextSince());
  uint64_t token = next.TokenOf(0);
  EXPECT_TRUE(next.Take(page, token, true));
}

// A thread counts in a page that it holds with no atomic operation. Half of the threads go the other way round, so
// that some wait for each other's pages.
TEST(Leases, NoThreadComesIntoAPageThatAnotherHolds) {
  constexpr size_t kThreads = 4;
  constexpr size_t kPages = 64;
  constexpr uint64_t kCounts = 200;
  std::vector<uint64_t> pages(kPages);
  for (uint64_t launch = 0, since = Leases::kMostThreads; launch < 20; ++launch) {
    Leases leases(since);
    leases.SetThreads(kThreads);
    std::vector<uint64_t> counts(kPages);
    const auto work = [&](size_t thread) {
      uint64_t token = leases.TokenOf(thread);
      for (size_t i = 0; i < kPages * kCounts; ++i) {
        const size_t at = thread % 2 == 0 ? i / kCounts : kPages - 1 - i / kCounts;
        if (std::atomic_ref(pages[at]).load() == token || leases.Take(pages[at], token, true)) {
          const uint64_t before = counts[at];
          if (i % kCounts == 0) std::this_thread::yield();
          counts[at] = before + 1;
        } else {
          ++std::atomic_ref(counts[at]);
        }
        leases.LetGoIfAsked(token);
      }
      leases.LetGo(token);
    };
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (size_t thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
    threads.clear();
    ASSERT_THAT(counts, Each(kThreads * kCounts));
    since = leases.NextSince();
  }
}

// These launches are large enough for all threads.
class LargeLaunches : public testing::Test, protected EngineBench {
 protected:
  static constexpr size_t kMany = 1 << 18;
};

TEST_F(LargeLaunches, AtomicsOfAllGroupsOnManyPagesAddUp) {
  std::vector<int> out = Compute(Around("atomic_add(&out[i % 256 * 1024], 2);"), "", kMany);
  for (size_t page = 0; page < 256; ++page) EXPECT_EQ(std::exchange(out[page * 1024], 0), 2 * 1024);
  EXPECT_THAT(out, Each(0));
  EXPECT_THAT(Hazards(), IsEmpty());
}

TEST_F(LargeLaunches, VectorsThatCrossPagesAreWrittenWhole) {
  const std::vector<int> out = Compute(
      Around("if (i % 4 == 1 && i + 4 < get_global_size(0)) vstore4(vload4(0, in + i), 0, out + i);"), "", kMany);
  std::vector<int> expected(kMany);
  std::iota(expected.begin(), expected.end() - 3, 0);
  EXPECT_TRUE(out == expected);
  EXPECT_THAT(Hazards(), IsEmpty());
}

// The vector lies inside a page, or across the end of one. Its work-item comes before the other, or after it.
TEST_F(LargeLaunches, ARaceOnAnyLaneOfAVectorIsFound) {
  for (const std::string access :
       {"vstore4((int4)7, 0, at)", "in[i] = dot(convert_float4(vload4(0, at)), (float4)1)"}) {
    cl_program program = Built(
        "kernel void k(global int* in, global int* out, int start, int lane, int first) {"
        "  int i = get_global_id(0); global int* at = out + start;"
        "  if (i == 100000 + 100000 * !first) " +
        access +
        ";"
        "  if (i == 100000 + 100000 * first) at[lane] = 1; }");
    for (const int start : {1000, 1022}) {
      for (const int lane : {-1, 0, 1, 3, 4}) {
        for (const int first : {0, 1}) {
          api.ClearHazards();
          Launch(Kernel(program), kMany, kGroup, New(kMany), Counting(2048), start, lane, first);
          if (lane == -1 || lane == 4) {
            EXPECT_THAT(Hazards(), IsEmpty());
          } else {
            EXPECT_THAT(Hazards(), ElementsAre(HasSubstr("kernel-race"))) << access << start << lane << first;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace cltape::test::leases
