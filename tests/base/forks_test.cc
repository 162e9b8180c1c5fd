#include "base/os/forks.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

namespace cltape {
namespace {

constinit GlobalMutex global_mutex;
constinit int steps_done = 0;
constinit int steps_seen_in_child = 0;

TEST(Forks, AChildFindsEachMutexFreeAndWhatItGuardsWhole) {
  ForkSafeMutex inner;
  ForkSafeMutex outer;
  CallInEachChild([] {
    const std::lock_guard lock(global_mutex);
    steps_seen_in_child = steps_done;
  });
  std::promise<void> begun;
  std::promise<void> forked;
  // The fork comes while this holds only the first. In any other order it would wait for ever.
  std::jthread worker([&] {
    {
      const std::lock_guard first(outer);
      steps_done = 1;
      begun.set_value();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      const std::lock_guard second(inner);
      const std::lock_guard third(global_mutex);
      steps_done = 2;
    }
    forked.get_future().wait();
  });
  begun.get_future().wait();
  const unsigned depth = ForkDepth();
  const pid_t child = fork();
  if (child == 0)
    _exit(outer.try_lock() && inner.try_lock() && steps_seen_in_child == 2 && ForkDepth() > depth ? 0 : 1);
  forked.set_value();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(ForkDepth(), depth);
}

}  // namespace
}  // namespace cltape
