#include <csignal>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Break : public LauncherFixture {
 protected:
  // Prints the stack at the trap, and lets the program finish.
  static Words InGdb(const Words& program) {
    return Words{"gdb", "-nx", "-batch", "-ex", "run", "-ex", "backtrace", "-ex", "continue", "--args"} + program;
  }

  // The program's output up to the trap.
  std::string OutputBefore(const std::string& call, const std::string& function) const {
    const Outcome outcome = Replay(kProgram, {"--break", call});
    EXPECT_THAT(outcome, Ends(128 + SIGTRAP, AllOf(HasSubstr("cltape: break at call " + call + " (" + function + ")"),
                                                   Not(HasSubstr("mismatch")))));
    return outcome.out;
  }

  void SetUp() override { ASSERT_THAT(Record(kProgram), PassesQuietly()); }

  static inline const Words kProgram = Client({"launch=1", "name", "launch=2", "name", "launch=3"});
};

TEST_F(Break, AReplayStopsAtTheRecordedCallAlsoIfThatIsAQuery) {
  EXPECT_EQ(OutputBefore("9", "clEnqueueNDRangeKernel"), "");
  EXPECT_THAT(OutputBefore("13", "clEnqueueNDRangeKernel"),
              AllOf(HasSubstr("launched 1"), Not(HasSubstr("launched 2"))));
  EXPECT_THAT(OutputBefore("15", "clGetDeviceInfo"), testing::EndsWith("launched 2\n"));
}

TEST_F(Break, TheNumberIsTheTracesHoweverOftenTheProgramAsks) {
  const Outcome outcome = Replay(Client({"name", "name", "name", "launch=1", "launch=2"}), {"--break", "13"});
  EXPECT_THAT(outcome, Ends(128 + SIGTRAP, HasSubstr("break at call 13 (clEnqueueNDRangeKernel)")));
  EXPECT_THAT(outcome.out, testing::EndsWith("launched 1\n"));
}

TEST_F(Break, WithNoFindingNothingStops) {
  EXPECT_THAT(Replay(kProgram, {"--break", "mismatch"}), PassesQuietly());
  EXPECT_THAT(Cltape(Words{"sim", "--break", "hazard", "--", CLTAPE_CARELESS}), PassesQuietly());
}

TEST_F(Break, GdbShowsTheProgramsOwnStackAtAMismatchAndAtAHazard) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "gdb can't take a sanitizer's runtime";
#endif
  if (RunProgram(InGdb({"true"})).out.find("exited normally") == std::string::npos) GTEST_SKIP() << "no ptrace here";
  const auto has_stack = AllOf(HasSubstr("SIGTRAP"), HasSubstr(" in main "));
  const Outcome mismatch = Replay(InGdb(Client({"launch=7"})), {"--break", "mismatch"});
  EXPECT_THAT(mismatch, Mismatches());
  EXPECT_THAT(mismatch.out, AllOf(has_stack, HasSubstr("SetKernelArg")));

  const Words careless = InGdb({CLTAPE_CARELESS, "hazard"});
  const Outcome hazard = Cltape(Words{"sim", "--break", "hazard", "--fail", "clCreateBuffer@2=-4", "--"} + careless);
  EXPECT_THAT(hazard, Ends(3, HasSubstr("cltape: hazard:")));
  EXPECT_THAT(hazard.out, AllOf(has_stack, HasSubstr("Finish")));
}

TEST_F(Break, TheSimulatorStopsAtACallsNumber) {
  EXPECT_THAT(Cltape({"sim", "--break", "4", "--", CLTAPE_CARELESS}),
              Ends(128 + SIGTRAP, HasSubstr("break at call 4 (clCreateBuffer)")));
}

TEST_F(Break, TheSimulatorTellsOfANumberThatNeverCame) {
  EXPECT_THAT(Cltape({"sim", "--break", "999", "--", CLTAPE_CARELESS}),
              Ends(0, HasSubstr("cltape: warning: there was no call 999 to break at: this process made ")));
}

TEST_F(Break, APlaceThatCannotBeReachedIsRefused) {
  EXPECT_THAT(Replay(kProgram, {"--break", "99"}), FailsInOneLine("there is no call 99 to break at"));
  EXPECT_THAT(Replay(kProgram, {"--break", "hazard"}), FailsInOneLine("neither a call's number nor mismatch"));
  EXPECT_THAT(Replay(kProgram, {"--break", "1", "--break", "2"}), FailsInOneLine("only one call"));
}

}  // namespace
}  // namespace cltape::test
