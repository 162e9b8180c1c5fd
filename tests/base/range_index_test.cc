#include "base/bytes/range_index.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <vector>

namespace cltape {
namespace {

TEST(RangeIndex, AScanFindsExactlyTheEntriesThatOverlapAndRemovesTheChosenOnes) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same ranges in every run.
  const auto any = [&] { return Range{random() % 1000, 1 + random() % (uint64_t{1} << random() % 10)}; };
  RangeIndex<size_t> index;
  std::vector<Range> ranges;
  for (size_t turn = 0; turn < 500; ++turn) {
    index.Add(ranges.emplace_back(any()), turn);
    const Range wanted = any();
    std::set<size_t> expected;
    for (size_t i = 0; i < ranges.size(); ++i) {
      if (!Intersection(ranges[i], wanted).empty()) expected.insert(i);
    }
    std::set<size_t> found;
    index.Scan(wanted, [&](Range, size_t i) {
      found.insert(i);
      if (i % 3 == 0) ranges[i] = {};
      return i % 3 == 0;
    });
    ASSERT_EQ(found, expected);
  }
  for (size_t i = 0; i < ranges.size(); ++i) index.Remove(ranges[i], i);
  EXPECT_TRUE(index.empty());
}

}  // namespace
}  // namespace cltape
