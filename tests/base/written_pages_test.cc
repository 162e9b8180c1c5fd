#include "base/os/memory/written_pages.h"

#include <gtest/gtest.h>

#include "base/bytes/range_index.h"
#include "base/os/memory/pages.h"

namespace cltape {
namespace {

TEST(WrittenPages, EachOfTwoThatOverlapLearnsOfEveryWrite) {
  const uint64_t page = PageSize();
  const Pages memory(8 * page, 0);
  const WrittenPages whole(AddressRange(memory.data(), 8 * page));
  if (!whole.Take()) GTEST_SKIP() << "this system does not tell which pages were written";
  {
    const WrittenPages half(AddressRange(memory.data() + 4 * page, 4 * page));
    EXPECT_EQ(half.Take(), (Ranges{{0, 4 * page}}));
    memory.data()[5 * page] = 1;
    EXPECT_EQ(half.Take(), (Ranges{{page, page}}));
    memory.data()[7 * page] = 1;
    EXPECT_EQ(whole.Take(), (Ranges{{5 * page, page}, {7 * page, page}}));
    EXPECT_EQ(half.Take(), (Ranges{{3 * page, page}}));
  }
  memory.data()[6 * page] = 1;
  EXPECT_EQ(whole.Take(), (Ranges{{6 * page, page}}));
}

}  // namespace
}  // namespace cltape
