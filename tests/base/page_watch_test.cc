#include "base/os/memory/page_watch.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>

namespace cltape {
namespace {

class Watching : public testing::Test {
 protected:
  ~Watching() override { munmap(pages, 3 * page); }

  static char Load(const char* at) { return *static_cast<const volatile char*>(at); }

  const uint64_t page = PageSize();
  char* const pages =
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TEST_F(Watching, TheFirstTouchIsReportedBeforeTheProgramGoesOn) {
  pages[5] = 7;
  std::atomic<int> reports = 0;
  const PageWatch watch(pages, page, [&](PageWatch::Touch) { ++reports; });
  EXPECT_EQ(Load(pages + 5), 7);
  EXPECT_EQ(reports, 1);
  Load(pages + 6);
  EXPECT_EQ(reports, 1);
  EXPECT_EQ(watch.touch().value_or(PageWatch::Touch()).address, pages + 5);
}

TEST_F(Watching, PagesThatTheRangeCoversInPartAreLeftAlone) {
  const PageWatch watch(pages + 1, 3 * page - 2);
  Load(pages + 1);
  Load(pages + 2 * page);
  EXPECT_FALSE(watch.touch());
  Load(pages + page);
  EXPECT_TRUE(watch.touch());
}

TEST_F(Watching, ALiftHidesATouchAndAnEndedWatchLeavesAnOverlappingOneOn) {
  const PageWatch watch(pages, page);
  {
    const PageWatch other(pages, 2 * page);
    const PageWatch::Lift lift(pages, 1);
    Load(pages);
  }
  Load(pages + page);
  EXPECT_FALSE(watch.touch());
  Load(pages);
  EXPECT_TRUE(watch.touch());
}

TEST_F(Watching, TheOwnStackIsNeverWatched) {
  const std::array<char, 1 << 17> local{};
  const PageWatch watch(local.data(), local.size());
  Load(&local[local.size() / 2]);
  EXPECT_FALSE(watch.touch());
}

TEST_F(Watching, ALaterHandlerGetsOnlyTheOtherFaults) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [&] {
    const PageWatch first(pages, page);
    std::signal(SIGSEGV, [](int) { _exit(7); });
    const PageWatch second(pages + page, page);
    Load(pages + page);
    std::fputs("went on", stderr);
    mprotect(pages + 2 * page, page, PROT_NONE);
    Load(pages + 2 * page);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(7), "went on");
}

TEST_F(Watching, AHandlerThatWasRemovedGetsNoFaultAndOneThatJumpsOutGetsEach) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::jmp_buf resume;
  const auto program = [&] {
    struct sigaction action {};
    action.sa_handler = [](int) { std::longjmp(resume, 1); };
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    const PageWatch first(pages, page);
    struct sigaction earlier {};
    action.sa_handler = [](int) { _exit(1); };
    sigaction(SIGSEGV, &action, &earlier);
    const PageWatch second(pages + page, page);
    sigaction(SIGSEGV, &earlier, nullptr);
    mprotect(pages + 2 * page, page, PROT_NONE);
    if (setjmp(resume) == 0) Load(pages + 2 * page);
    if (setjmp(resume) == 0) Load(pages + 2 * page);
    _exit(7);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(7), "");
}

TEST_F(Watching, AnotherFaultStillEndsTheProgram) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const PageWatch watch(pages, page);
  mprotect(pages + page, page, PROT_NONE);
  EXPECT_DEATH(Load(pages + page), "");
}

}  // namespace
}  // namespace cltape
