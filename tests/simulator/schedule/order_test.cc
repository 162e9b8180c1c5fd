#include "simulator/schedule/order.h"

#include <gtest/gtest.h>

#include <array>
#include <bitset>
#include <deque>
#include <random>

namespace cltape::sim {
namespace {

TEST(CommandOrder, AgreesWithThePathsOfARandomGraph) {
  constexpr size_t kCommands = 200;
  const std::array<char, 40> queues = {};
  for (const size_t queue_count : {1, 3, 40}) {
    std::mt19937 random(queue_count);
    std::deque<Order> orders(kCommands);
    std::vector<std::bitset<kCommands>> follows(kCommands);
    for (size_t i = 0; i < kCommands; ++i) {
      std::vector<Order*> before;
      for (size_t count = i == 0 ? 0 : random() % 4; count != 0; --count) {
        const size_t earlier = i - 1 - random() % std::min<size_t>(i, 30);
        before.push_back(&orders[earlier]);
        follows[i] |= follows[earlier];
      }
      follows[i].set(i);
      orders[i].Set(&queues[random() % queue_count], before, i + 1);
      for (size_t k = 0; k <= i; ++k) ASSERT_EQ(orders[k].Precedes(orders[i]), follows[i][k]) << k << " and " << i;
    }
  }
}

// With a list of all earlier lanes in each command, this would take gigabytes.
TEST(CommandOrder, AChainThroughManyQueuesGivesEachPlaceToLearnOnce) {
  const std::vector<char> queues(15'000);
  std::deque<Order> orders(queues.size());
  for (size_t i = 0; i < orders.size(); ++i) {
    orders[i].Set(&queues[i], i == 0 ? std::vector<Order*>() : std::vector{&orders[i - 1]}, i + 1);
  }
  EXPECT_TRUE(orders.front().Precedes(orders.back()));
  EXPECT_EQ(orders[100].TakeUnknown().size(), 100U);
  EXPECT_EQ(orders.back().TakeUnknown().size(), orders.size() - 101);
}

}  // namespace
}  // namespace cltape::sim
