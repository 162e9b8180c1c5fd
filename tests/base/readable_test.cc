#include "base/os/memory/readable.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

#include "base/os/fiber.h"
#include "base/os/memory/pages.h"

namespace cltape {
namespace {

class Readable : public testing::Test {
 protected:
  const size_t page = PageSize();
  const Pages pages{3 * page, 0};
  char* const middle = pages.data() + page;
};

TEST_F(Readable, APageThatWasReadableIsNotOnceItIsGone) {
  ASSERT_TRUE(IsReadable(pages.data(), 3 * page));
  ASSERT_TRUE(IsStillMapped(pages.data() + 1, 3 * page - 1));
  mprotect(middle, page, PROT_NONE);
  EXPECT_FALSE(IsReadable(middle, 1));
  munmap(middle, page);
  EXPECT_FALSE(IsReadable(middle, 1));
  EXPECT_FALSE(IsReadable(pages.data(), 3 * page));
  EXPECT_FALSE(IsStillMapped(pages.data() + 1, 3 * page - 1));
}

TEST_F(Readable, ATextMustEndBeforeItsMemoryDoes) {
  std::memset(pages.data(), 'x', 2 * page);
  EXPECT_EQ(ReadableText(middle - 3).value_or("").size(), page + 3);
  EXPECT_TRUE(ReadableText(middle - 3, page + 3));
  EXPECT_FALSE(ReadableText(middle - 3, page + 2));
  mprotect(middle, page, PROT_NONE);
  EXPECT_FALSE(ReadableText(middle - 3));
  middle[-1] = '\0';
  EXPECT_EQ(ReadableText(middle - 3), "xx");
  EXPECT_FALSE(ReadableText(nullptr));
}

TEST_F(Readable, ALocalVariableIsReadableButNotAllThatFollowsIt) {
  const int local = 0;
  EXPECT_TRUE(IsReadable(&local, sizeof local));
  EXPECT_FALSE(IsReadable(&local, size_t{1} << 46));
}

// What lies between a fiber's stack and the thread's own is no stack.
TEST_F(Readable, AFiberIsToldTheTruthToo) {
  mprotect(middle, page, PROT_NONE);
  Fiber caller;
  bool readable = true;
  Fiber fiber([&]() -> Fiber& {
    readable = IsReadable(middle, 1);
    return caller;
  });
  caller.SwitchTo(fiber);
  EXPECT_FALSE(readable);
}

}  // namespace
}  // namespace cltape
