// Whole programs, replayed from traces that have been text.
#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

class ThroughText : public Programs {
 protected:
  void ExpectEqualAndReplays(const Words& program, const std::string& runs = "1") const {
    const Outcome recorded = Record(program, runs);
    ASSERT_EQ(recorded.status, 0) << recorded;
    const std::string first = trace() + ".first";
    std::filesystem::rename(trace(), first);
    for (const Words& step : {Words{"export", first, "--to", "text", "-o", trace() + ".txt"},
                              Words{"import", trace() + ".txt", "-o", trace()}, Words{"diff", first, trace()}}) {
      const Outcome outcome = RunCltape(step);
      ASSERT_EQ(outcome.status, 0) << outcome;
    }
    EXPECT_TRUE(RunCltape({"dump", trace()}).out == RunCltape({"dump", first}).out);
    const Outcome replayed = Replay(program);
    EXPECT_EQ(replayed.status, 0) << replayed;
    EXPECT_EQ(replayed.out, recorded.out);
  }
};

TEST_F(ThroughText, TheTrickyCasesReplay) {
  const Words names = Lines(RunProgram({Built("tricky")}).out);
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    ExpectEqualAndReplays({Built("tricky"), name}, name == "struct_argument_with_padding" ? "2" : "1");
  }
}

TEST_F(ThroughText, SeveralProcessesReplay) { ExpectEqualAndReplays({Built("processes"), "workers", "20"}); }

}  // namespace
}  // namespace cltape::test
