// Findings name the user's lines, in messages, in traces, in SARIF and in the table of devices.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cltape/device_profile.h"
#include "fixture.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Findings : public Programs {
 protected:
  // Of the line that ends with this comment.
  static size_t LineOf(const std::string& comment) {
    const Words lines = Lines(ReadFile(File("c/placed.c")));
    return std::ranges::find_if(lines, [&](const auto& line) { return line.ends_with("// " + comment); }) -
           lines.begin() + 1;
  }
  static auto Names(const std::string& comment, const std::string& function = "main") {
    return HasSubstr("placed.c:" + std::to_string(LineOf(comment)) + ", in " + function + "()");
  }
  Outcome Run(const Words& launcher, const std::string& bug, const Words& environment = {}) const {
    return Launch(launcher, {Built("placed"), bug}, environment);
  }
};

// Both launches come from one line, at one depth of the stack.
TEST_F(Findings, AHazardNamesTheLaunchAndItsOwnCaller) {
  EXPECT_THAT(Run({"sim"}, "overrun").err, AllOf(Names("launch", "Launch"), Names("second"), Not(Names("first"))));
}

TEST_F(Findings, ALeakAndARefusedCallNameTheirLines) {
  EXPECT_THAT(Run({"sim", "--leaks"}, "leak").err, Names("create"));
  EXPECT_THAT(Run({"sim"}, "refused").err, AllOf(HasSubstr("CL_INVALID_ARG_INDEX"), Names("refused")));
}

// GNU ld gives both files' debug information the one copy of each inline function that they share.
TEST_F(Findings, AnInlineFunctionHasItsLineInAProgramOfSeveralFiles) {
  const ScratchFolder folder;
  const std::string shared = "inline int Shared() { return 1; }\n";
  WriteFile(folder / "one.cc", "#include <CL/cl.h>\n" + shared +
                                   "inline void Work() { clFinish(nullptr); }\n"
                                   "int main() { Shared(); Work(); }");
  WriteFile(folder / "other.cc", shared + "int Other() { return Shared(); }");
  const Outcome built =
      RunProgram({CLTAPE_CXX, "-g1", "-fuse-ld=bfd", "one.cc", "other.cc", "-lOpenCL"}, {.directory = folder.path()});
  ASSERT_EQ(built.status, 0) << built;
  EXPECT_THAT(Launch({"sim"}, {folder / "a.out"}, {}).err, HasSubstr("one.cc:3, in Work()"));
}

TEST_F(Findings, AMismatchNamesItsLineAndTheRecordedOneOfACallThatIsLeftOut) {
  ASSERT_EQ(Run({"sim", "--stacks", "-o", trace()}, "").status, 0);
  EXPECT_THAT(Run({"replay", trace()}, "", {"FACTOR=3"}).err, Names("set"));
  EXPECT_THAT(Run({"replay", trace()}, "short").err, AllOf(HasSubstr("left out"), Names("read")));
}

TEST_F(Findings, OnlyATraceWithStacksHasThem) {
  ASSERT_EQ(Run({"sim", "-o", trace()}, "").status, 0);
  EXPECT_THAT(RunCltape({"dump", trace()}).out, Not(HasSubstr("placed.c")));
  ASSERT_EQ(Run({"sim", "--stacks", "-o", trace()}, "").status, 0);
  EXPECT_THAT(RunCltape({"dump", trace()}).out, AllOf(Names("first"), Names("second"), Names("read")));
  for (const char* format : {"perfetto", "json", "text"})
    EXPECT_THAT(RunCltape({"export", trace(), "--to", format, "-o", "-"}).out, Names("read")) << format;
}

TEST_F(Findings, SarifPutsAKernelsBugOnItsLineInTheHostsSource) {
  const std::string path = trace() + ".sarif";
  ASSERT_EQ(Run({"sim", "--sarif", path}, "overrun").status, 3);
  const nlohmann::json result = nlohmann::json::parse(ReadFile(path))["runs"][0]["results"][0];
  EXPECT_EQ(result["ruleId"], "out-of-bounds");
  const nlohmann::json& place = result["locations"][0]["physicalLocation"];
  EXPECT_THAT(place["artifactLocation"]["uri"].get<std::string>(), testing::EndsWith("/placed.c"));
  EXPECT_THAT(Lines(ReadFile(File("c/placed.c"))).at(place["region"]["startLine"].get<size_t>() - 1),
              HasSubstr("x[i] * a"));
  EXPECT_EQ(result["relatedLocations"].back()["physicalLocation"]["region"]["startLine"], LineOf("second"));

  ASSERT_EQ(Run({"sim", "--sarif", path}, "").status, 0);
  EXPECT_TRUE(nlohmann::json::parse(ReadFile(path))["runs"][0]["results"].empty());
}

TEST_F(Findings, SarifHasWhatOnlyTheEndOfAReplayShowsAndReplacesNoOtherFile) {
  ASSERT_EQ(Run({"sim", "-o", trace()}, "").status, 0);
  const std::string recorded = ReadFile(trace());
  EXPECT_EQ(Run({"sim", "--sarif", trace()}, "").status, 2);
  EXPECT_EQ(ReadFile(trace()), recorded);
  ASSERT_EQ(Run({"replay", trace(), "--sarif", trace() + ".sarif"}, "short").status, 3);
  EXPECT_EQ(nlohmann::json::parse(ReadFile(trace() + ".sarif"))["runs"][0]["results"][0]["ruleId"], "mismatch");
}

TEST_F(Findings, ATableShowsWhatFailsOnWhichDevice) {
  const Words only_with_half = {"BODY=y[i] = 0;\n#ifdef cl_khr_fp16\ny[i + 4] = 0;\n#endif"};
  const Outcome some = Run({"sim", "--device", "portable, mali-g610"}, "", only_with_half);
  EXPECT_EQ(some.status, 3);
  EXPECT_THAT(some.err, testing::EndsWith("passed on 1 of 2 devices\n"
                                          "  device     status  what fails\n"
                                          "  portable   0       -\n"
                                          "  mali-g610  3       out-of-bounds in halve\n"));
  const Outcome all = Launch({"sim", "--device", "all"}, {"sh", "-c", "exit 5"}, {});
  EXPECT_EQ(all.status, 5);
  for (const std::string& name : DeviceProfile::Names()) EXPECT_THAT(all.err, HasSubstr("\n  " + name + " "));
  const Outcome bad = Run({"sim", "--device", "portable,nonesuch"}, "");
  EXPECT_TRUE(bad.status == 2 && bad.out.empty()) << bad;
}

// Each is a kernel's body, and what the replay then says.
struct Edit {
  const char* name;
  const char* body;
  int status;
  const char* says;
};

class EditedKernel : public Findings, public testing::WithParamInterface<Edit> {};

INSTANTIATE_TEST_SUITE_P(
    Edits, EditedKernel,
    testing::Values(Edit{"SameResults", "y[i] = a * x[i];", 0, "give the recorded results on the simulator"},
                    Edit{"OtherResults", "y[i] = a + x[i];", 3, "don't give the recorded results"},
                    Edit{"LeavesAZeroUnwritten", "if (i > 0) y[i] = x[i] * a;", 3, "mismatch: the edited kernels"},
                    Edit{"NewOverrun", "y[i] = x[i] * a; y[i + 4] = 0;", 3, "a hazard that the recorded ones lack"},
                    Edit{"DoesNotBuild", "y[i] = x[i] * b;", 3, "undeclared identifier 'b'"}),
    [](const auto& edit) { return edit.param.name; });

TEST_P(EditedKernel, IsJudgedByItsResultsWithNoDriver) {
  for (const char* way : {"BINARY", "BINARY=1"}) {
    ASSERT_EQ(Run({"record", "-o", trace()}, "", {way}).status, 0);
    const Words edited = {way, kNoDrivers, std::string("BODY=") + GetParam().body};
    EXPECT_THAT(Run({"replay", trace()}, "", edited).err, HasSubstr("with no GPU: --changed-kernels rerun\n  If the"));
    const Outcome outcome = Run({"replay", trace(), "--changed-kernels", "rerun"}, "", edited);
    EXPECT_EQ(outcome.status, GetParam().status) << outcome;
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr(GetParam().says), Not(HasSubstr("unchecked")), Not(HasSubstr("--source"))));
    if (outcome.status != 0) {
      EXPECT_THAT(outcome.err, HasSubstr("placed.c:"));
    }
  }
}

TEST_F(Findings, AnEditMayRoundAnotherWayWithinTheTolerance) {
  ASSERT_EQ(Run({"record", "-o", trace()}, "", {"BODY=y[i] = x[i] * a * K;", "OPTIONS=-DK=1"}).status, 0);
  const auto status = [&](Words launcher) {
    launcher.insert(launcher.begin(), {"replay", trace()});
    return Run(launcher, "", {"BODY=y[i] = x[i] * a * K;", "OPTIONS=-DK=1.0000002f"}).status;
  };
  EXPECT_EQ(status({"--changed-kernels", "rerun"}), 3);
  EXPECT_EQ(status({"--changed-kernels", "rerun", "--ulp", "4"}), 0);
  EXPECT_EQ(status({"--changed-kernels", "rerun", "--tolerance", "1e-5"}), 0);
  EXPECT_EQ(status({"--ulp", "4"}), 2);
}

TEST_F(Findings, AnEditCannotBeCheckedWithoutResults) {
  ASSERT_EQ(Run({"sim", "-o", trace()}, "short").status, 0);
  const Words replay = {"replay", trace(), "--changed-kernels", "rerun"};
  EXPECT_EQ(Run(replay, "short").status, 0);
  EXPECT_EQ(Run(replay, "short", {"BODY=y[i] = 7;"}).status, 2);
}

}  // namespace
}  // namespace cltape::test
