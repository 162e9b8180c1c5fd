#include <csignal>

#include "cli/fixture.h"
#include "cltape/trace_reader.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Replaying : public LauncherFixture {
 protected:
  void SetUp() override { ASSERT_THAT(Record(Client({"launch=1", "launch=2"})), PassesQuietly()); }
};

TEST_F(Replaying, AnUnchangedProgramKeepsItsOutputAndStatus) {
  const Outcome outcome = Replay(Client({"launch=1", "launch=2", "exit=5"}), {"--stall", "0.5"});
  EXPECT_THAT(outcome, Ends(5, ""));
  EXPECT_EQ(outcome.out, "launched 1\nlaunched 2\n");
}

TEST_F(Replaying, AMissingEmptyOrForeignFileGetsOneLine) {
  WriteFile(folder / "empty", "");
  WriteFile(folder / "foreign", std::string(500, 'x'));
  for (const std::string name : {"missing", "empty", "foreign"}) {
    EXPECT_THAT(Cltape({"replay", name, "--", "echo", "ran"}), FailsInOneLine(name));
    EXPECT_THAT(Cltape({"diff", kTrace, name}), FailsInOneLine(name));
    EXPECT_THAT(Cltape({"diff", name, kTrace}), FailsInOneLine(name));
  }
}

TEST_F(Replaying, ATruncatedTraceIsAFinding) {
  std::filesystem::resize_file(folder / kTrace, std::filesystem::file_size(folder / kTrace) - 10);
  const Outcome outcome = Replay({"echo", "ran"});
  EXPECT_THAT(outcome, Ends(3, HasSubstr(kTrace)));
  EXPECT_EQ(outcome.out, "");
}

TEST_F(Replaying, AMissingProgramOrABadRuleGetsOneLine) {
  EXPECT_THAT(Replay({"./missing"}), FailsInOneLine("./missing"));
  EXPECT_THAT(Replay({"echo", "ran"}, {"--ignore", "everything"}), FailsInOneLine("everything"));
}

TEST_F(Replaying, AMismatchSaysHowToRecordAgainAndWhatToIgnore) {
  const Words changed = Script("$CLIENT launch=1 launch=3");
  EXPECT_THAT(Replay(changed),
              Ends(3, AllOf(::testing::StartsWith("cltape: mismatch: call "),
                            HasSubstr("cltape record -o t.cltape --stub -- sh -c '$CLIENT launch=1 launch=3'"),
                            HasSubstr("--ignore arg:tick:0"))));
  EXPECT_THAT(Replay(changed, {"--ignore", "options", "--ignore", "arg:tick:0"}), Ends(0, HasSubstr("unchecked")));
  EXPECT_EQ(Cltape(Words{"replay", "--ignore", "arg:tick:0", kTrace, "--"} + changed).status, 0);
}

TEST_F(Replaying, TheCommandThatRecordsAgainKeepsTheLayers) {
  EXPECT_THAT(Replay(Client({"launch=3"}), {"--max-version", "1.2", "--stall", "20"}),
              Ends(3, HasSubstr("cltape record -o t.cltape --stub --max-version 1.2 -- ")));
}

TEST_F(Replaying, TakesAVeryLongCommandLine) {
  EXPECT_THAT(Replay(Client({"launch=1", "launch=2"}) + Words(3, "sleep=" + std::string(60'000, '0'))),
              PassesQuietly());
}

TEST_F(Replaying, AScriptCannotHideAMismatch) {
  EXPECT_THAT(Replay(Script("$CLIENT launch=1 launch=3 2>/dev/null; true")), Mismatches());
}

TEST_F(Replaying, AMismatchShowsAtOnceAndOutranksASignal) {
  Process launcher = Start(Words{"replay", kTrace, "--"} + Script("$CLIENT launch=3; exec sleep 1000"));
  launcher.WaitForText("cltape: mismatch:");
  kill(launcher.pid(), SIGTERM);
  EXPECT_THAT(launcher.Wait(), Mismatches());
}

TEST_F(Replaying, AProgramThatNeverCallsOpenClFails) { EXPECT_THAT(Replay({"true"}), Mismatches()); }

TEST_F(Replaying, LeavingEarlyFailsHoweverItIsDone) {
  for (const char* way_out : {"exit=0", "_exit=0", "raise=9"}) {
    EXPECT_THAT(Replay(Client({"launch=1", way_out})), Mismatches()) << way_out;
  }
}

TEST_F(Replaying, AnAbruptEndAfterAllTheWorkIsNoFinding) {
  EXPECT_THAT(Replay(Client({"launch=1", "launch=2", "_exit=0"})), PassesQuietly());
  EXPECT_EQ(Replay(Client({"launch=1", "launch=2", "raise=9"})).status, 137);
}

TEST_F(Replaying, AllProgramsOfAScriptCount) {
  const std::string three = "$CLIENT launch=1; $CLIENT launch=2 & $CLIENT launch=3; wait";
  ASSERT_THAT(Record(Script(three)), PassesQuietly());
  EXPECT_EQ(TraceReader(folder / kTrace).processes().size(), 3);
  EXPECT_THAT(Replay(Script(three)), PassesQuietly());
  EXPECT_THAT(Replay(Script("$CLIENT launch=1; $CLIENT launch=2")), Mismatches());
  EXPECT_THAT(Replay(Script(three + "; $CLIENT launch=3")), Mismatches());
}

TEST_F(Replaying, AProcessThatOutlivesTheProgramIsWaitedFor) {
  // It is idle for longer than a daemon is given.
  const std::string late = "sleep 0.2; $CLIENT launch=1 sleep=2500 launch=2";
  ASSERT_EQ(Record(Script("(" + late + ") &")).status, 0);
  EXPECT_THAT(Replay(Client({"launch=1", "launch=2"})), PassesQuietly());
  EXPECT_THAT(Replay(Script("$CLIENT launch=1 launch=2 sleep=2500 launch=3 &")), Mismatches());
}

TEST_F(Replaying, ASignalEndsTheWaitForSuchAProcess) {
  Process launcher = Start(Words{"replay", kTrace, "--"} + Script("$CLIENT launch=1 launch=2 wait &"));
  launcher.WaitForText("the program has ended; waiting for ");
  kill(launcher.pid(), SIGTERM);
  EXPECT_EQ(launcher.Wait().status, 128 + SIGTERM);
}

}  // namespace
}  // namespace cltape::test
