#include <csignal>

#include "cli/fixture.h"
#include "cltape/trace_reader.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Recording = LauncherFixture;

// A script that knows in $run how often it has been started.
Words Counting(const std::string& text) { return Script("echo >>runs; run=$(wc -l <runs); " + text); }

TEST_F(Recording, StoresTheOptionsAndTheProgramsStatus) {
  const Outcome outcome = Record(Client({"launch=1", "exit=5"}), {"--timing", "--from-source", "--passthrough"});
  EXPECT_EQ(outcome.status, 5) << outcome;
  EXPECT_EQ(outcome.out, "launched 1\n");
  const TraceReader trace(folder / kTrace);
  EXPECT_EQ(trace.Check().state, Integrity::State::kComplete);
  EXPECT_TRUE(trace.header().timing && trace.header().from_source && trace.header().passthrough);
  EXPECT_EQ(trace.ending().value().status, 5);
}

TEST_F(Recording, AFileSystemWithoutLocksOrSharedMappingsStopsItBeforeTheProgramRuns) {
  for (const char* lacking : {"locks", "mappings"}) {
    const Outcome outcome =
        RunProgram({CLTAPE_LACKING, lacking, CltapePath(), "record", "-o", kTrace, "--", "echo", "ran"}, options);
    if (outcome.status == 77) GTEST_SKIP() << "no seccomp here";
    EXPECT_THAT(outcome, FailsInOneLine("a file system with byte locks and shared mappings"));
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
}

TEST_F(Recording, AnUnwritableOutputStopsItBeforeTheProgramRuns) {
  for (const std::string& path : {folder / "missing/t.cltape", folder.path(), std::string("/proc/t.cltape")}) {
    EXPECT_THAT(Cltape({"record", "-o", path, "--", "echo", "ran"}), FailsInOneLine(path));
  }
}

TEST_F(Recording, AFailedLaunchLeavesAnEarlierTraceAlone) {
  EXPECT_THAT(Record({"./missing"}), FailsInOneLine("./missing"));
  EXPECT_FALSE(std::filesystem::exists(folder / kTrace));

  ASSERT_THAT(Record(Client({"launch=1"})), PassesQuietly());
  const std::string earlier = ReadFile(folder / kTrace);
  EXPECT_THAT(Record({"./missing"}), FailsInOneLine("./missing"));
  EXPECT_THAT(Record(Script("exit 7")), Ends(7, HasSubstr("the earlier t.cltape is kept")));
  EXPECT_THAT(Cltape(Words{"record", "-o", kTrace, "--driver", "libmissing.so", "--"} + Client()),
              FailsInOneLine("libmissing.so"));
  EXPECT_THAT(Cltape(Words{"record", "-o", kTrace, "--"} + Client()),
              Ends(1, HasSubstr("no OpenCL platform, so the earlier t.cltape is kept")));
  EXPECT_TRUE(ReadFile(folder / kTrace) == earlier);
}

TEST_F(Recording, NoOpenClCallGetsAWarningWithTheUsualCauses) {
  EXPECT_THAT(Record({"true"}), Ends(0, AllOf(HasSubstr("cltape: warning: the program made no OpenCL call"),
                                              HasSubstr("statically"), HasSubstr("setuid"), HasSubstr("CPU"))));
  const TraceReader trace(folder / kTrace);
  EXPECT_EQ(trace.Check().state, Integrity::State::kComplete);
  EXPECT_TRUE(trace.processes().empty());
  EXPECT_THAT(Replay({"true"}), Mismatches());
}

TEST_F(Recording, ARunWithNoDriverCanBeRecorded) {
  ASSERT_EQ(Cltape(Words{"record", "-o", kTrace, "--"} + Client()).status, 1);
  EXPECT_THAT(Replay(Client()), Ends(1, ""));
}

TEST_F(Recording, APointerThatWasValidOnceIsNotFollowedAfterItsPageIsGone) {
  ASSERT_THAT(Record(Client({"unmapped"})), PassesQuietly());
  EXPECT_THAT(Replay(Client({"unmapped"})), PassesQuietly());
}

TEST_F(Recording, ReplacesAnEarlierTrace) {
  ASSERT_THAT(Record(Client({"launch=1"})), PassesQuietly());
  ASSERT_THAT(Record(Client({"launch=2"})), PassesQuietly());
  EXPECT_THAT(Replay(Client({"launch=2"})), PassesQuietly());
}

TEST_F(Recording, ATerminatedRecordingSaysSo) {
  Process launcher = Start(Words{"record", "--stub", "-o", kTrace, "--runs", "2", "--"} + Client({"launch=1", "wait"}));
  launcher.WaitForText("waiting");
  kill(launcher.pid(), SIGTERM);
  EXPECT_THAT(launcher.Wait(), Ends(128 + SIGTERM, HasSubstr("not run again")));
  const TraceReader trace(folder / kTrace);
  EXPECT_EQ(trace.ending().value().signal, SIGTERM);
  EXPECT_EQ(trace.Check().state, Integrity::State::kInterrupted);
}

TEST_F(Recording, AWriteFailureIsReportedOnceAndTheProgramGoesOn) {
  // The first process makes the trace; the limit on file size keeps the others from adding to it.
  const Outcome outcome =
      Record(Script("$CLIENT launch=1; trap '' XFSZ; ulimit -f 2; $CLIENT launch=2; $CLIENT launch=3"));
  EXPECT_THAT(outcome, Ends(2, ::testing::MatchesRegex("cltape: [^\n]*t.cltape: File too large[^\n]*\n")));
  EXPECT_EQ(outcome.out, "launched 1\nlaunched 2\nlaunched 3\n");
}

TEST_F(Recording, ATraceThatVanishesIsAFailure) {
  EXPECT_THAT(Record(Script("$CLIENT; rm t.cltape")), FailsInOneLine("removed or replaced"));
}

TEST_F(Recording, RunsShowOneOutputAndEachGetsTheInput) {
  options.input = "7\n";
  const Outcome outcome = Record(Counting("read n; $CLIENT launch=$n"), {"--runs", "3"});
  EXPECT_THAT(outcome, Ends(0, HasSubstr("the same in 3 runs")));
  EXPECT_EQ(outcome.out, "launched 7\n");
  EXPECT_EQ(ReadFile(folder / "runs"), "\n\n\n");
  EXPECT_TRUE(TraceReader(folder / kTrace).ending().value().unchecked.empty());
}

TEST_F(Recording, RunsLeaveJustTheBytesThatVariedUnchecked) {
  const Words program = Counting("set -- 0x01010101 0x01010201 0x01020201; shift $((run - 1)); $CLIENT launch=$1");
  EXPECT_THAT(Record(program, {"--runs", "3"}),
              Ends(0, AllOf(HasSubstr("cltape: run 2: "), HasSubstr("clSetKernelArg"), HasSubstr("2 bytes varied"))));
  EXPECT_THAT(Replay(Client({"launch=0x01777701"})), Ends(0, HasSubstr("2 bytes")));
  EXPECT_THAT(Replay(Client({"launch=0x01010177"})), Mismatches());
  EXPECT_THAT(Replay(Client({"launch=0x77010101"})), Mismatches());
}

TEST_F(Recording, RunsThatMakeOtherCallsAreAFinding) {
  EXPECT_THAT(Record(Counting("$CLIENT $(seq -f launch=%g $run)"), {"--runs", "2"}), Mismatches());
  EXPECT_THAT(Replay(Client({"launch=1"})), PassesQuietly());
}

TEST_F(Recording, RunsWithOtherBuildOptionsAreAFinding) {
  EXPECT_THAT(Record(Counting("$CLIENT launch=$run build=-DRUN=$run"), {"--runs", "2"}),
              AllOf(Mismatches(), Ends(3, HasSubstr("-DRUN=2"))));
}

TEST_F(Recording, ALaterRunWithNoCallIsAFinding) {
  EXPECT_THAT(Record(Counting("[ $run = 3 ] || $CLIENT"), {"--runs", "3"}),
              Ends(3, HasSubstr("run 3: the program made no OpenCL call")));
}

TEST_F(Recording, ALaterRunThatCrashesMarksNothing) {
  EXPECT_THAT(Record(Counting("$CLIENT launch=$run; [ $run = 1 ] || kill -9 $$"), {"--runs", "2"}),
              Ends(137, AllOf(HasSubstr("run 2 failed"), Not(HasSubstr("varied")))));
  EXPECT_THAT(Replay(Client({"launch=1"})), PassesQuietly());
}

}  // namespace
}  // namespace cltape::test
