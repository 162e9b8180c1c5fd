#include "cli/fixture.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class LayerOptions : public LauncherFixture {
 protected:
  Outcome Run(const Words& flags, const Words& program) const {
    return Cltape(Words{"run", "--stub"} + flags + Words{"--"} + program);
  }
};

TEST_F(LayerOptions, EveryLauncherFindsLeaks) {
  for (const Words& launcher :
       {Words{"run", "--stub"}, {"sim"}, {"record", "--stub", "-o", kTrace}, {"replay", kTrace}}) {
    EXPECT_THAT(Cltape(launcher + Words{"--leaks", "--", CLTAPE_CARELESS}), PassesQuietly());
    EXPECT_THAT(Cltape(launcher + Words{"--leaks", "--", CLTAPE_CARELESS, "always"}),
                Ends(3, HasSubstr("cltape: leak: context#1 was never released; call 3 made it: clCreateContext(")));
  }
}

TEST_F(LayerOptions, LeavingThroughUnderscoreExitHidesNoLeak) {
  EXPECT_THAT(Run({"--leaks"}, Client({"_exit=0"})), Ends(3, HasSubstr("cltape: leak: a process still held")));
  EXPECT_THAT(Run({"--leaks"}, Client({"raise=9"})), Ends(128 + 9, Not(HasSubstr("leak"))));
}

TEST_F(LayerOptions, OnlyTheFirstLeaksAreListed) {
  EXPECT_THAT(Run({"--leaks"}, Client(Words(30, "build="))), Ends(3, testing::EndsWith("cltape: leak: and 14 more\n")));
}

TEST_F(LayerOptions, AFaultStrikesInItsCallAndSaysSo) {
  const Outcome outcome = Run({"--fail", "clFinish@2=CL_OUT_OF_RESOURCES"}, Client({"launch=1", "launch=2"}));
  EXPECT_THAT(outcome,
              Ends(1, "cltape: fault: clFinish@2=CL_OUT_OF_RESOURCES strikes in call 13, clFinish(queue#1)\n"));
  EXPECT_EQ(outcome.out, "launched 1\n");
}

TEST_F(LayerOptions, AFaultThatNeverStrikesIsWarnedOf) {
  EXPECT_THAT(Run({"--fail", "Flush=-5", "--fail", "clFinish=-5"}, Client({"launch=1"})),
              Ends(1, AllOf(HasSubstr("warning: the fault clFlush=CL_OUT_OF_RESOURCES never struck"),
                            Not(HasSubstr("clFinish=CL_OUT_OF_RESOURCES never")))));
}

TEST_F(LayerOptions, ALogMayHoldAnyText) {
  const std::string fault = "clBuildProgram=CL_BUILD_PROGRAM_FAILURE:log=a, b\\, c\\";
  EXPECT_THAT(Run({"--fail", fault}, Client()), Ends(1, HasSubstr(fault + " strikes")));
}

TEST_F(LayerOptions, ATraceHoldsTheFaultAndTheRecordersOwnCallsDoNotCount) {
  for (const char* fault : {"clGetDeviceInfo@2=-5", "clEnqueueNDRangeKernel=-5:later"}) {
    const Words program = Client({"extensions", "name", "launch=1"});
    const Outcome recorded = Record(program, {"--timing", "--fail", fault});
    ASSERT_EQ(recorded.status, 1) << recorded;
    EXPECT_EQ(recorded.out, Run({"--fail", fault}, program).out);
    EXPECT_NE(recorded.out, "");
    const Outcome replayed = Replay(program);
    EXPECT_THAT(replayed, Ends(1, ""));
    EXPECT_EQ(replayed.out, recorded.out);
  }
}

TEST_F(LayerOptions, ANewerCallFailsByName) {
  EXPECT_THAT(Run({"--max-version", "1.2"}, Client({"order"})), PassesQuietly());
  EXPECT_THAT(Run({"--max-version", "1.1"}, Client({"order"})),
              Ends(1, HasSubstr("cltape: clEnqueueFillBuffer needs OpenCL 1.2, and the device is limited to 1.1")));
}

TEST_F(LayerOptions, BadValuesAreRefusedBeforeTheProgramStarts) {
  EXPECT_THAT(Run({"--fail", "clFinish"}, {"echo", "ran"}), FailsInOneLine("--fail: \"clFinish\" is not FUNCTION"));
  EXPECT_THAT(Run({"--max-version", "1.5"}, {"echo", "ran"}), FailsInOneLine("--max-version: \"1.5\" is no version"));
  EXPECT_THAT(Run({}, Script("CLTAPE_FAIL=oops $CLIENT")), Ends(2, HasSubstr("CLTAPE_FAIL: \"oops\" is not")));
}

}  // namespace
}  // namespace cltape::test
