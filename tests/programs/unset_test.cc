// Programs that send bytes which they never set, or which vary from run to run.
#include <gmock/gmock.h>

#include "cltape/trace_reader.h"
#include "programs/fixture.h"

namespace cltape::test {
namespace {

class UnsetBytes : public Programs {
 protected:
  Outcome RecordOnStub(const std::string& name, const std::string& runs = "1", const Words& environment = {}) const {
    return Launch({"record", "--stub", "--runs", runs, "-o", trace()}, {Built("unset"), name}, environment);
  }

  void ExpectOnlyAChangeFails(const std::string& name, const std::string& runs = "1") const {
    const Outcome recorded = RecordOnStub(name, runs);
    ASSERT_EQ(recorded.status, 0) << recorded;
    const Outcome same = Replay({Built("unset"), name});
    EXPECT_EQ(same.status, 0) << same;
    const Outcome changed = Replay({Built("unset"), name, "changed"});
    EXPECT_EQ(changed.status, 3) << changed;
  }
};

class ZeroFill : public UnsetBytes {
 protected:
  void SetUp() override {
    if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "a sanitizer brings its own malloc and stack";
  }
};

TEST_F(ZeroFill, FreshHeapMemoryIsTheSameInEachRun) { ExpectOnlyAChangeFails("heap"); }

TEST_F(ZeroFill, MoreRunsLeaveFreshHeapMemoryChecked) {
  EXPECT_THAT(RecordOnStub("heap", "2").err, testing::HasSubstr("0 bytes are unchecked"));
}

TEST_F(ZeroFill, PagesThatTheProgramNeverTouchesStayOutOfMemory) {
  const Outcome recorded = RecordOnStub("huge_block");
  EXPECT_EQ(recorded.status, 0) << recorded;
}

TEST_F(ZeroFill, ACallLeavesNothingOnTheStack) {
#if !defined(__x86_64__)
  GTEST_SKIP() << "the frame of the fill itself stays";
#endif
  ExpectOnlyAChangeFails("stack");
}

TEST_F(ZeroFill, AReplayFillsOnlyIfItsRecordingDid) {
  for (const bool zeroed : {true, false}) {
    ASSERT_EQ(RecordOnStub("huge_block", "1", {zeroed ? "CLTAPE_ZERO_HEAP" : "CLTAPE_ZERO_HEAP=0"}).status, 0);
    EXPECT_EQ(TraceReader(trace()).header().zeroed_heap, zeroed);
    EXPECT_EQ(Replay({"printenv", "CLTAPE_ZERO_HEAP"}).out, zeroed ? "1\n" : "");
  }
}

TEST_F(UnsetBytes, AMismatchInBytesGivesTheCommandForTwoRuns) {
  ASSERT_EQ(RecordOnStub("coin_for_each_launch").status, 0);
  EXPECT_THAT(Replay({Built("unset"), "coin_for_each_launch"}).err, testing::HasSubstr("cltape record --runs 2 -o "));
  EXPECT_THAT(Replay({Built("unset"), "heap"}).err, testing::Not(testing::HasSubstr("--runs")));
}

TEST_F(UnsetBytes, TwoRunsFindWhatTheTimeHasSeeded) {
  ASSERT_EQ(Record({Built("unset"), "seeded_by_the_time"}, "2").status, 0);
  const Outcome same = Replay({Built("unset"), "seeded_by_the_time"});
  EXPECT_EQ(same.status, 0) << same;
  EXPECT_THAT(same.err, testing::HasSubstr("left 1024 bytes"));
  EXPECT_EQ(Replay({Built("unset"), "seeded_by_the_time", "changed"}).status, 3);
}

TEST_F(UnsetBytes, TwoRunsFindAnArgumentThatIsOftenEqualByChance) {
  ExpectOnlyAChangeFails("coin_for_each_launch", "2");
}

}  // namespace
}  // namespace cltape::test
