#include "model/state/command.h"

#include <gmock/gmock.h>

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using Commands = std::vector<CommandPtr>;

Commands UngatedBy(const CommandPtr& event, cl_int status = CL_COMPLETE) {
  return Command::Ungated(Command::SetStatus(event, status));
}

TEST(CommandGates, ACommandIsUngatedOnceByTheLastOfItsUserEvents) {
  const CommandPtr first = Command::UserEvent(1), second = Command::UserEvent(2);
  const CommandPtr a = Command::Enqueued(3, {}, Commands{first});
  const CommandPtr b = Command::Enqueued(4, Commands{a}, Commands{second, a});
  EXPECT_THAT(UngatedBy(second), ElementsAre(second));
  EXPECT_TRUE(b->gated());
  EXPECT_THAT(UngatedBy(first), ElementsAre(first, a, b));
  EXPECT_THAT(UngatedBy(first), IsEmpty());
}

TEST(CommandGates, AnErrorFailsWaitersAtOnceButNotTheRestOfTheirQueue) {
  const CommandPtr first = Command::UserEvent(1), second = Command::UserEvent(2);
  const CommandPtr waiter = Command::Enqueued(3, {}, Commands{first, second});
  const CommandPtr behind = Command::Enqueued(4, Commands{waiter}, {});
  EXPECT_THAT(UngatedBy(first, -1), ElementsAre(first, waiter));
  EXPECT_TRUE(waiter->failed() && behind->gated());
  EXPECT_THAT(UngatedBy(second), ElementsAre(second, behind));
  EXPECT_FALSE(behind->failed());
}

// With a list of its user events in each command, this would take gigabytes.
TEST(CommandGates, ALongQueueWithAUserEventForEachCommandOpensThroughForgottenCommands) {
  for (const bool set : {true, false}) {
    Commands events;
    CommandPtr last = Command::Enqueued(1, {}, {});
    for (uint64_t call = 2; call < 16'000; call += 2) {
      events.push_back(Command::UserEvent(call));
      last = Command::Enqueued(call + 1, {&last, 1}, {&events.back(), 1});
    }
    for (; events.size() > 1; events.pop_back()) Command::SetStatus(events.back(), CL_COMPLETE);
    if (set) Command::SetStatus(events[0], CL_COMPLETE);
    EXPECT_EQ(last->gated(), !set);
  }
}

}  // namespace
}  // namespace cltape
