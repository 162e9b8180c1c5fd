#include <csignal>
#include <filesystem>
#include <string>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using CaptureFlags = LauncherFixture;

TEST_F(CaptureFlags, BadValuesStopItBeforeTheProgramRuns) {
  for (const char* size : {"many", "5X", "-1", "1.5G", "99999999999T", "100"}) {
    EXPECT_THAT(Record({"echo"}, {std::string("--max-size=") + size}), FailsInOneLine("--max-size"));
  }
  for (const char* start : {"0", "SIGKILL", "soon"}) {
    EXPECT_THAT(Record({"echo"}, {"--start-at", start}), FailsInOneLine("--start-at"));
  }
  EXPECT_THAT(Record({"echo"}, {"--no-data", "--runs", "2"}), FailsInOneLine("--no-data rules out"));
  EXPECT_THAT(Cltape({"sim", "--snapshots", "--", "echo"}), FailsInOneLine("-o"));
  EXPECT_THAT(Cltape({"tape", kTrace, "--no-data", "--", "echo"}), FailsInOneLine("no option --no-data"));
}

TEST_F(CaptureFlags, TheVariableForNoDataIsNeverDroppedInSilence) {
  Set("CLTAPE_NO_DATA=1");
  EXPECT_THAT(Record(Client()), FailsInOneLine("add --no-data"));
  EXPECT_THAT(Record(Client(), {"--no-data"}), PassesQuietly());
}

TEST_F(CaptureFlags, AStartThatNeverComesKeepsTheEarlierTraceAndRerunsNothing) {
  EXPECT_EQ(Record(Client({"launch=1"}), {"--start-at", "5"}).status, 0);
  EXPECT_THAT(Cltape({"rerun", "--sim", kTrace}), Ends(3, HasSubstr("has no call to rerun")));
  ASSERT_THAT(Record(Client({"launch=1"})), PassesQuietly());
  EXPECT_THAT(Record(Client({"launch=1"}), {"--start-at", "5"}), Ends(3, HasSubstr("is kept")));
  EXPECT_THAT(Replay(Client({"launch=1"})), PassesQuietly());
}

TEST_F(CaptureFlags, AKernelThatWasNeverLaunchedIsNamed) {
  EXPECT_THAT(Record(Client({"launch=1"}), {"--snapshot-kernel", "tick,tock"}),
              Ends(0, AllOf(HasSubstr("\"tock\""), Not(HasSubstr("\"tick\"")))));
}

TEST_F(CaptureFlags, ATraceAtItsLimitNeverPassesForAWholeOne) {
  const Words program = Script("for i in $(seq 12); do $CLIENT launch=$i; done");
  const Outcome outcome = Record(program, {"--max-size", "8K"});
  EXPECT_THAT(outcome, Ends(0, HasSubstr("has reached --max-size")));
  EXPECT_THAT(outcome.out, HasSubstr("launched 12"));
  EXPECT_LE(std::filesystem::file_size(folder / kTrace), 8192);
  EXPECT_EQ(Cltape({"check", kTrace}).status, 3);
  EXPECT_THAT(Cltape({"diff", kTrace, kTrace}), Ends(3, HasSubstr("--max-size")));
  EXPECT_EQ(Replay(program).status, 3);
}

TEST_F(CaptureFlags, ASignalStartsTheRecordingAtTheNextLaunch) {
  const Words program = Client({"launch=1", "launch=2", "raise=" + std::to_string(SIGUSR1), "launch=3"});
  ASSERT_THAT(Record(program, {"--start-at", "SIGUSR1"}), PassesQuietly());
  EXPECT_THAT(Cltape({"dump", "--json", kTrace}).out, ::testing::ContainsRegex("\"skipped_launches\": ?2"));
  EXPECT_THAT(Replay(program), FailsInOneLine("starts in the middle of a run"));
  EXPECT_THAT(Record(Client({"launch=1"}), {"--start-at", "USR2"}), Ends(3, HasSubstr("never started")));
}

TEST_F(CaptureFlags, ASignalBeforeTheFirstCallDoesNotEndTheProcess) {
  EXPECT_THAT(Record(Script("kill -USR1 $$; echo alive"), {"--start-at", "SIGUSR1"}).out, "alive\n");
}

TEST_F(CaptureFlags, DataIsNotAddedToATraceThatHasNone) {
  ASSERT_THAT(Record(Client({"launch=1"}), {"--no-data"}), PassesQuietly());
  EXPECT_THAT(Replay(Client({"launch=1"})), FailsInOneLine("--no-data"));
  EXPECT_THAT(OnStub(Script("CLTAPE_RECORD=t.cltape $CLIENT launch=1")), Ends(2, HasSubstr("with --no-data")));
}

TEST_F(CaptureFlags, TheSimulatorTakesItsDeviceFromATrace) {
  const Words program = {"--", CLTAPE_CLIENT, "name", "extensions"};
  const Outcome original = Cltape(Words{"sim", "--device", "mali-g610", "-o", kTrace} + program);
  EXPECT_THAT(original.out, HasSubstr("Mali"));
  EXPECT_EQ(Cltape(Words{"sim", "--device", kTrace, "-o", kTrace} + program).out, original.out);
  EXPECT_THAT(Cltape(Words{"sim", "--device", kTrace, "--pick", "2"} + program),
              FailsInOneLine("can't take a device from t.cltape"));
  std::filesystem::remove(folder / kTrace);
  Record({"true"});
  EXPECT_THAT(Cltape(Words{"sim", "--device", kTrace} + program), FailsInOneLine("made no context"));
}

}  // namespace
}  // namespace cltape::test
