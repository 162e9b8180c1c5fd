#include "base/os/memory/reachable.h"

#include <gmock/gmock.h>

#include <array>
#include <map>
#include <memory>
#include <thread>

namespace cltape {
namespace {

using ::testing::ElementsAre;

// Stands for objects. It is on the stack, and its first words are no table.
using Objects = std::array<uint64_t, 4>;

std::vector<bool> Held(
    const Objects& objects, const std::function<void()>& forget = [] {}) {
  return HeldByStatics(
      objects.size(), [&](size_t i) { return &objects[i]; }, forget);
}

TEST(Reachable, AStaticHoldsWhatItsBlocksHoldOfAnyThread) {
  const Objects objects = {};
  static const void* volatile direct;
  static std::map<int, std::vector<const void*>> nested;
  direct = objects.data();
  nested[1] = {&objects[1]};
  std::thread([&] { nested[2] = {&objects[2]}; }).join();
  const std::vector<const void*> local = {&objects[3]};
  EXPECT_THAT(Held(objects), ElementsAre(true, true, true, false));
  EXPECT_EQ(direct, objects.data());
}

TEST(Reachable, ABlockThatIsFreeOrForgottenHoldsNothing) {
  const Objects objects = {};
  static std::array<volatile uintptr_t, 4> dangling;
  std::array<std::vector<const void*>, 4> blocks;
  for (size_t i = 0; i < blocks.size(); ++i) {
    blocks[i].assign(i % 2 == 0 ? 8 : 2000, &objects[i]);
    dangling[i] = reinterpret_cast<uintptr_t>(blocks[i].data());
  }
  EXPECT_THAT(Held(objects), ElementsAre(true, true, true, true));
  EXPECT_THAT(Held(objects,
                   [&] {
                     for (size_t i = 0; i < 3; ++i) std::vector<const void*>().swap(blocks[i]);
                   }),
              ElementsAre(false, false, false, true));
  EXPECT_EQ(dangling[0], reinterpret_cast<uintptr_t>(blocks[0].data()));
}

}  // namespace
}  // namespace cltape
