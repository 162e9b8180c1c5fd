#include <fstream>
#include <set>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Sim : public LauncherFixture {
 protected:
  Outcome Simulate(const Words& program, const Words& flags = {}) const {
    return Cltape(Words{"sim"} + flags + Words{"--"} + program);
  }

  // Writes what clinfo says of a built-in device, and returns the device's name as the client prints it.
  std::string WriteDeviceFile(const std::string& device, const std::string& file) const {
    std::ofstream(folder / file) << Simulate({"clinfo"}, {"--device", device}).out;
    return Simulate(Client({"name"}), {"--device", device}).out;
  }

  void ShowDrivers() { std::erase(options.environment, kNoDrivers); }
};

auto ReportsHazard(const std::string& kind) { return Ends(3, HasSubstr("cltape: hazard: " + kind + ": ")); }

TEST_F(Sim, ACorrectProgramKeepsItsOutputAndItsStatus) {
  ShowDrivers();
  const Outcome outcome = Simulate(Client({"launch=1", "exit=7"}));
  EXPECT_THAT(outcome, Ends(7, ""));
  EXPECT_EQ(outcome.out, "launched 1\n");
}

TEST_F(Sim, AKernelThatCouldNotRunFailsAProgramThatFallsBack) {
  EXPECT_THAT(Simulate(Script("$CLIENT launch=1; true"), {"--kernels", "pocl"}),
              Ends(2, AllOf(HasSubstr("PoCL is not installed"), HasSubstr("cltape: a kernel could not run"))));
}

TEST_F(Sim, AHazardIsAFindingThatNeitherAScriptNorExitCanHide) {
  EXPECT_THAT(Simulate(Script("$CLIENT released 2>/dev/null; true")), ReportsHazard("use-after-release"));
  EXPECT_THAT(Simulate(Client({"released", "_exit=0"})), ReportsHazard("use-after-release"));
  EXPECT_THAT(Simulate(Client({"unwaited"})), ReportsHazard("missing-wait"));
}

TEST_F(Sim, AScriptCannotHideTheFindingsOfACommandThatItStarts) {
  const auto hiding = [&](const std::string& command) {
    return Cltape(Words{"run", "--stub", "--"} + Script("\"$0\" " + command + " >/dev/null 2>&1; true") +
                  Words{CltapePath()});
  };
  EXPECT_THAT(hiding("sim -- $CLIENT released"), ReportsHazard("use-after-release"));
  ASSERT_EQ(Record(Client({"launch=1"})).status, 0);
  std::filesystem::rename(folder / kTrace, folder / "other.cltape");
  ASSERT_EQ(Record(Client({"launch=2"})).status, 0);
  EXPECT_THAT(hiding("diff t.cltape other.cltape"), Ends(3, HasSubstr("'cltape diff'")));
  EXPECT_EQ(hiding("replay t.cltape -- $CLIENT").status, 3);
  EXPECT_EQ(hiding("sim -- $CLIENT exit=3").status, 0);
}

TEST_F(Sim, IgnoreSwitchesOffOnlyTheKindsThatItNames) {
  const Words program = Client({"released", "unwaited"});
  EXPECT_THAT(Simulate(program, {"--ignore", "use-after-release"}),
              AllOf(ReportsHazard("missing-wait"), Not(ReportsHazard("use-after-release"))));
  EXPECT_THAT(Simulate(program, {"--ignore", "use-after-release", "--ignore", "missing-wait"}), PassesQuietly());
}

TEST_F(Sim, StallSetsWhenAWaitCountsAsEndless) {
  const auto start = std::chrono::steady_clock::now();
  EXPECT_THAT(Simulate(Client({"stuck"}), {"--stall", "0.05"}), ReportsHazard("endless-wait"));
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(5));
}

TEST_F(Sim, EachSeedHasItsOwnOrderAndKeepsIt) {
  const auto order = [&](const Words& flags) {
    const Outcome outcome = Simulate(Client({"order"}), flags);
    EXPECT_THAT(outcome, PassesQuietly());
    return outcome.out;
  };
  EXPECT_EQ(order({"--seed", "0"}), order({}));
  EXPECT_EQ(order({"--seed", "1"}), order({"--seed", "1"}));
  EXPECT_EQ((std::set{order({}), order({"--seed", "1"}), order({"--seed", "18446744073709551615"})}).size(), 3U);
}

TEST_F(Sim, AllExtensionsShowsThoseThatAreHidden) {
  const Words program = Client({"extensions"});
  EXPECT_THAT(Simulate(program, {"--device", "mali-g610"}).out, Not(HasSubstr("cl_khr_egl_image")));
  EXPECT_THAT(Simulate(program, {"--device", "mali-g610", "--all-extensions"}).out, HasSubstr("cl_khr_egl_image"));
}

TEST_F(Sim, AMistakeGetsOneLineBeforeTheProgramStarts) {
  std::ofstream(folder / "empty.txt") << "Number of platforms 0\n";
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"--device", "mali"}, "mali-g610"},
      {{"--device", "./missing.txt"}, "./missing.txt"},
      {{"--device", "empty.txt"}, "empty.txt"},
      {{"--device", "empty.txt:1", "--pick", "2"}, "leave out --pick"},
      {{"--device", "."}, "cannot read .: Is a directory"},
      {{"--device", "/dev/zero"}, "too large"},
      {{"--ignore", "races"}, "undefined-read"},
      {{"--kernels", "cuda"}, "neither pocl, oclgrind nor checked"},
      {{"--kernels", "oclgrind", "--driver", "libmissing.so"}, "libmissing.so"},
      {{"--seed", "-1"}, "--seed"},
      {{"--seed", "18446744073709551616"}, "--seed"},
      {{"--stall", "0"}, "--stall"},
      {{"-o", "missing/t.cltape"}, "missing/t.cltape"},
  };
  for (const auto& [flags, text] : mistakes) EXPECT_THAT(Simulate({"echo", "started"}, flags), FailsInOneLine(text));
}

TEST_F(Sim, ADeviceFileOutlastsAChangeOfDirectoryAndMayBeAPipe) {
  const std::string name = WriteDeviceFile("mali-g610", "board.txt");
  EXPECT_THAT(name, StartsWith("Mali"));
  EXPECT_EQ(Simulate(Script("cd / && $CLIENT name"), {"--device", "board.txt"}).out, name);
  const std::string piped = R"(cat board.txt | "$0" sim --device /dev/stdin -- sh -c '$CLIENT name; $CLIENT name')";
  EXPECT_EQ(RunProgram({"sh", "-c", piped, CltapePath()}, options).out, name + name);
}

TEST_F(Sim, APickFollowsTheFileOrHasItsOwnOption) {
  const std::string name = WriteDeviceFile("mali-g610", "a:b.txt");
  EXPECT_EQ(Simulate(Client({"name"}), {"--device", "a:b.txt"}).out, name);
  EXPECT_EQ(Simulate(Client({"name"}), {"--device", "a:b.txt:Mali"}).out, name);
  EXPECT_THAT(Simulate({"true"}, {"--device", "a:b.txt:gfx906:xnack"}), FailsInOneLine("gfx906:xnack"));
  EXPECT_THAT(Simulate({"true"}, {"--device", "a:b.txt", "--pick", "Radeon"}), FailsInOneLine("a:b.txt"));
}

TEST_F(Sim, AnInheritedSeedIsNotDroppedInSilence) {
  Set("CLTAPE_SEED=5");
  EXPECT_THAT(Simulate(Client({"name"})), Ends(0, HasSubstr("CLTAPE_SEED has no effect here")));
}

TEST_F(Sim, AProgramWithNoCallGetsAWarning) {
  EXPECT_THAT(Simulate({"true"}), Ends(0, StartsWith("cltape: warning: the program made no OpenCL call")));
}

TEST_F(Sim, ItsTraceReplaysWithNoDriver) {
  ShowDrivers();
  const Words program = Client({"name", "launch=1"});
  const Outcome recorded = Simulate(program, {"--device", "mali-g610", "-o", kTrace});
  ASSERT_THAT(recorded, PassesQuietly());
  Set(kNoDrivers);
  const Outcome replayed = Replay(program);
  EXPECT_THAT(replayed, PassesQuietly());
  EXPECT_EQ(replayed.out, recorded.out);
  EXPECT_THAT(Replay(Client({"name", "launch=2"})), Mismatches());
}

TEST_F(Sim, ATraceWithHazardsIsFinishedAndOutlastsARunWithNoCall) {
  EXPECT_THAT(Simulate(Client({"released"}), {"-o", kTrace}), ReportsHazard("use-after-release"));
  EXPECT_THAT(Simulate({"true"}, {"-o", kTrace}), Ends(3, HasSubstr("the earlier t.cltape is kept")));
  EXPECT_THAT(Cltape({"check", kTrace}), PassesQuietly());
  EXPECT_THAT(Replay(Client({"released"})), PassesQuietly());
}

}  // namespace
}  // namespace cltape::test
