#include "base/bytes/interval_map.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace cltape {
namespace {

TEST(IntervalMap, HoldsWhatAnArrayWouldInTheFewestRuns) {
  std::mt19937 random(1);
  std::array<unsigned, 64> bytes{};  // 0 for no value.
  IntervalMap<unsigned> map;
  const auto any_range = [&] { return Range{random() % 48, random() % 16}; };
  for (int round = 0; round < 2000; ++round) {
    const Range changed = any_range();
    const unsigned value = random() % 3;
    value != 0 ? map.Set(changed, value) : map.Erase(changed);
    std::fill_n(&bytes[changed.offset], changed.size, value);

    const Range asked = any_range();
    Ranges covered;
    size_t runs = 0;
    for (uint64_t at = asked.offset; at < asked.end(); ++at) {
      if (bytes[at] != 0) Append(covered, {at, 1});
      runs += bytes[at] != 0 && (at == asked.offset || bytes[at] != bytes[at - 1]) ? 1 : 0;
    }
    ASSERT_EQ(map.Covered(asked), covered);
    ASSERT_EQ(map.Meets(asked), !covered.empty());
    ASSERT_EQ(map.Within(asked).size(), runs);
    for (const auto& run : map.Within(asked)) ASSERT_EQ(run.value, bytes[run.range.offset]);
  }
}

TEST(IntervalMap, ARangeWhoseEndWrapsAroundStopsAtTheLastByte) {
  IntervalMap<bool> map;
  map.Set({100, UINT64_MAX}, true);
  EXPECT_EQ(map.Covered({0, 200}), (Ranges{{100, 100}}));
}

}  // namespace
}  // namespace cltape
