#include <csignal>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class SweepCommand : public LauncherFixture {
 protected:
  Outcome Sweep(const std::string& habit, const Words& flags = {"--stub"}) const {
    return Cltape(Words{"sweep"} + flags + Words{"--", CLTAPE_CARELESS, habit});
  }
};

TEST_F(SweepCommand, AProgramThatCleansUpPassesAndIsHeardOnce) {
  const Outcome outcome = Sweep("clean");
  EXPECT_THAT(outcome, Ends(0, "cltape: sweep: 5 runs: no finding\n"));
  EXPECT_EQ(outcome.out, "working\n");
}

TEST_F(SweepCommand, ALeakIsFoundWithTheCommandThatShowsItAgain) {
  const std::string leak = "cltape: leak: buffer#1 was never released; call 4 made it: clCreateBuffer(";
  const Outcome outcome = Sweep("leak");
  ASSERT_THAT(outcome, Ends(3, AllOf(HasSubstr("cltape: sweep: leaked: when call 5, clCreateBuffer("), HasSubstr(leak),
                                     EndsWith("cltape: sweep: 5 runs: 1 leaked\n"))));
  const std::string label = "To see it again: cltape ";
  const size_t start = outcome.err.find(label) + label.size();
  const std::string again = outcome.err.substr(start, outcome.err.find('\n', start) - start);
  EXPECT_THAT(RunProgram(Script("\"$0\" " + again) + Words{CltapePath()}, options), Ends(3, HasSubstr(leak)));
}

TEST_F(SweepCommand, ACrashIsFoundAlsoBehindAScript) {
  EXPECT_THAT(Sweep("crash"), Ends(3, AllOf(HasSubstr("killed by signal 6"), EndsWith("5 runs: 1 crashed\n"))));
  const Words script = Script("\"$0\" crash; exit $?") + Words{CLTAPE_CARELESS};
  EXPECT_THAT(Cltape(Words{"sweep", "--stub", "--allow", "leaked", "--"} + script),
              Ends(3, EndsWith("5 runs: 1 crashed\n")));
}

// The only run with a fault never ends, so that a slow machine gives the same verdict.
TEST_F(SweepCommand, AHangIsFound) {
  const Words script = Script("\"$0\" clean || exec sleep 1000") + Words{CLTAPE_CARELESS};
  EXPECT_THAT(Cltape(Words{"sweep", "--stub", "--timeout", "3", "--only", "clCreateContext", "--"} + script),
              Ends(3, HasSubstr("1 run: 1 hung")));
}

TEST_F(SweepCommand, ASwallowedErrorIsFoundUnlessItIsAllowedOrSkipped) {
  EXPECT_THAT(Sweep("swallow"), Ends(3, EndsWith("5 runs: 1 swallowed\n")));
  EXPECT_THAT(Sweep("swallow", {"--stub", "--allow", "swallowed"}), Ends(0, EndsWith("5 runs: no finding\n")));
  EXPECT_THAT(Sweep("swallow", {"--stub", "--skip", "clCreateBuffer"}), Ends(0, EndsWith("3 runs: no finding\n")));
  EXPECT_THAT(Sweep("swallow", {"--stub", "--first", "1"}), Ends(0, EndsWith("4 runs: no finding\n")));
  EXPECT_THAT(Sweep("swallow", {"--stub", "--all-errors"}), Ends(3, EndsWith("12 runs: 3 swallowed\n")));
}

TEST_F(SweepCommand, OnTheSimulatorAHazardOnAnErrorPathIsFound) {
  EXPECT_THAT(Sweep("hazard", {"--device", "mali-g610"}),
              Ends(3, AllOf(HasSubstr("cltape sim --device mali-g610 --fail"), HasSubstr("cltape: hazard: "),
                            EndsWith("1 failed-check\n"))));
}

TEST_F(SweepCommand, AKindOfHazardCanBeIgnoredOnTheSimulatorOnly) {
  EXPECT_THAT(Sweep("hazard", {"--sim", "--ignore", "use-after-release"}), Ends(0, EndsWith("no finding\n")));
  EXPECT_THAT(Sweep("hazard", {"--stub", "--ignore", "undefined-read"}), FailsInOneLine("--ignore needs --sim"));
}

TEST_F(SweepCommand, WhatAlwaysLeaksCountsOnlyIfAskedFor) {
  EXPECT_THAT(Sweep("always"), Ends(0, HasSubstr("1 leak of the run with no fault left aside")));
  EXPECT_THAT(Sweep("always", {"--stub", "--leaks"}),
              Ends(3, AllOf(HasSubstr("cltape: leak: context#1"), EndsWith("5 runs: 1 leaked\n"))));
}

TEST_F(SweepCommand, AProgramThatFailsByItselfOrCallsNothingDoesNotPass) {
  EXPECT_THAT(Cltape(Words{"sweep", "--stub", "--"} + Client({"exit=7"})), Ends(7, HasSubstr("ended with status 7")));
  EXPECT_THAT(Cltape({"sweep", "--stub", "--", "true"}), Ends(2, HasSubstr("nothing to sweep")));
}

TEST_F(SweepCommand, EachRunReadsTheSameInput) {
  options.input = "clean\n";
  EXPECT_THAT(Cltape(Words{"sweep", "--stub", "--"} + Script("read -r habit && exec \"$0\" \"$habit\"") +
                     Words{CLTAPE_CARELESS}),
              Ends(0, EndsWith("5 runs: no finding\n")));
}

TEST_F(SweepCommand, ASignalEndsItAndIsNoFinding) {
  Process sweep = Start({"sweep", "--stub", "--timeout", "60", "--", CLTAPE_CARELESS, "hang"});
  sweep.WaitForText("working");
  kill(sweep.pid(), SIGTERM);
  EXPECT_THAT(sweep.Wait(), Ends(128 + SIGTERM, testing::Not(HasSubstr("sweep: crashed"))));
}

TEST_F(SweepCommand, BadOptionsAreNamed) {
  EXPECT_THAT(Sweep("clean", {"--only", "clNope"}), FailsInOneLine("--only: \"clNope\" is no OpenCL function"));
  EXPECT_THAT(Sweep("clean", {"--allow", "leaks"}), FailsInOneLine("--allow: \"leaks\" is none of crashed, hung"));
  EXPECT_THAT(Sweep("clean", {"--timeout", "soon"}), FailsInOneLine("--timeout: \"soon\" is not a time"));
  EXPECT_THAT(Sweep("clean", {"--stub", "--sim"}), FailsInOneLine("can't both answer"));
}

}  // namespace
}  // namespace cltape::test
