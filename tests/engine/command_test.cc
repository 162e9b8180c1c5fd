// The engine under the command: its files, its cache, and the debugger.
#include <gmock/gmock.h>

#include <filesystem>

#include "engine/engine_bench.h"

namespace cltape::test::engine_command {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kReduce = CLTAPE_EXAMPLES "/forgot_barrier";

class EngineCommand : public testing::Test {
 protected:
  Outcome Cltape(const Words& words, Words environment = {}) const {
    environment.insert(environment.end(), {"XDG_CACHE_HOME=" + folder / "cache", "ASAN_OPTIONS=detect_leaks=0"});
    return RunCltape(words, {.environment = environment, .directory = folder.path()});
  }
  Outcome Sim(Words options, const Words& program, Words environment = {}) const {
    options.insert(options.begin(), "sim");
    options.emplace_back("--");
    options.insert(options.end(), program.begin(), program.end());
    environment.emplace_back(kNoDrivers);
    return Cltape(options, environment);
  }
  Outcome Debug(const Words& options, const Words& commands, const Words& arguments = {}) const {
    Words gdb = {"gdb", "-batch", "-nx", "-ex", "set breakpoint pending on"};
    for (const std::string& command : commands) gdb.insert(gdb.end(), {"-ex", command});
    gdb.insert(gdb.end(), {"--args", kReduce});
    gdb.insert(gdb.end(), arguments.begin(), arguments.end());
    return Sim(options, gdb);
  }

  ScratchFolder folder;
};

TEST_F(EngineCommand, WithNoCompilerALaunchGivesStatus2AndSaysWhatToInstall) {
  const Outcome outcome = Sim({}, {kReduce, "fixed"}, {"CLTAPE_COMPILER=" + folder / "none"});
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cltape-compiler is missing"), HasSubstr("apt install")));
  EXPECT_EQ(Cltape({"sim", "--kernels", "pocl", "--", kReduce, "fixed"}, {"CLTAPE_COMPILER=" + folder / "none"}).out,
            "the sum is 2080\n");
}

TEST_F(EngineCommand, ACompilerThatBreaksDownGivesStatus2) {
  const Outcome outcome = Sim({}, {kReduce, "fixed"}, {"CLTAPE_COMPILER=/bin/false"});
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("/bin/false has failed"));
}

TEST_F(EngineCommand, TheCacheSparesTheCompilerAndSurvivesDamage) {
  const std::string real = std::filesystem::path(CltapePath()).parent_path() / "../lib/cltape/engine/cltape-compiler";
  WriteFile(folder / "compiler", "#!/bin/sh\necho $1 >>" + folder / "runs" + "\nexec " + real + " $1\n");
  std::filesystem::permissions(folder / "compiler", std::filesystem::perms::owner_all);
  const auto run = [&] { return Sim({}, {kReduce, "fixed"}, {"CLTAPE_COMPILER=" + folder / "compiler"}).out; };
  EXPECT_EQ(run() + run(), "the sum is 2080\nthe sum is 2080\n");
  EXPECT_EQ(ReadFile(folder / "runs"), "build\nkernel\n");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "cache/cltape/kernels")) {
    if (entry.is_regular_file()) std::filesystem::resize_file(entry, entry.file_size() / 2);
  }
  EXPECT_EQ(run(), "the sum is 2080\n");
  EXPECT_EQ(ReadFile(folder / "runs"), "build\nkernel\nbuild\nkernel\n");
}

TEST_F(EngineCommand, TheCacheServesTheSameCompilerInAnotherInstallationAndNoOtherCompiler) {
  const std::string real = std::filesystem::path(CltapePath()).parent_path() / "../lib/cltape/engine/cltape-compiler";
  const auto runs_after_installing = [&](const std::string& name, const std::string& version) {
    WriteFile(folder / name, "#!/bin/sh\n# " + version + "\necho $1 >>" + folder / "runs" + "\nexec " + real + " $1\n");
    std::filesystem::permissions(folder / name, std::filesystem::perms::owner_all);
    EXPECT_EQ(Sim({}, {kReduce, "fixed"}, {"CLTAPE_COMPILER=" + folder / name}).out, "the sum is 2080\n");
    return ReadFile(folder / "runs");
  };
  EXPECT_EQ(runs_after_installing("first", "1"), "build\nkernel\n");
  EXPECT_EQ(runs_after_installing("first", "1"), "build\nkernel\n");
  EXPECT_EQ(runs_after_installing("second", "1"), "build\nkernel\n");
  EXPECT_EQ(runs_after_installing("first", "2"), "build\nkernel\nbuild\nkernel\n");
}

TEST_F(EngineCommand, CoverageIsSummedOverProcessesAndStartsAfresh) {
  for (int run = 0; run < 2; ++run)
    ASSERT_EQ(Sim({"--coverage", "k.info"}, {"sh", "-c", "$0 fixed & cd /; $0 fixed; wait", kReduce}).status, 0);
  const std::string text = ReadFile(folder / "k.info");
  EXPECT_THAT(
      text, AllOf(HasSubstr("FNDA:128,reduce\n"), HasSubstr("\nDA:4,128\n"), HasSubstr("\nDA:8,768\n"),
                  HasSubstr("BRDA:10,0,0,2\nBRDA:10,0,1,126\n"), Not(HasSubstr("\nDA:9,")), Not(HasSubstr("BRDA:11"))));
  const size_t path = text.find("SF:") + 3;
  EXPECT_EQ(text.rfind("SF:"), path - 3);
  EXPECT_THAT(ReadFile(text.substr(path, text.find('\n', path) - path)), testing::StartsWith("kernel void reduce("));
  const Outcome pages = RunProgram({"genhtml", "--branch-coverage", "-o", folder / "html", folder / "k.info"});
  EXPECT_THAT(pages.out, HasSubstr("branches...: 100.0% (6 of 6")) << pages;
}

TEST_F(EngineCommand, CoverageNamesHeadersOnDiskAndCodeThatNeverRan) {
  WriteFile(folder / "h.h", "int used(int x) {\n  return x ? 1 : x + 2;\n}\nint unused(void) {\n  return 1;\n}\n");
  EngineBench bench({.coverage = folder / "k.info"});
  bench.Compute("#include \"h.h\"\n" + EngineBench::Around("out[i] = used(i);"), "-I " + folder.path());
  bench.api.Verify();
  const std::string text = ReadFile(folder / "k.info");
  EXPECT_THAT(text.substr(text.find("SF:" + folder / "h.h")),
              AllOf(HasSubstr("FNDA:0,unused\nFNDA:256,used"), HasSubstr("BRDA:2,0,0,255\nBRDA:2,0,1,1\n"),
                    HasSubstr("DA:5,0\n")));
}

TEST_F(EngineCommand, NoFileOfAnotherKindIsOverwritten) {
  WriteFile(folder / "notes", "keep me");
  for (const char* option : {"--coverage", "--write-suppressions"}) {
    EXPECT_EQ(Sim({option, "notes"}, {kReduce}).status, 2) << option;
    EXPECT_EQ(ReadFile(folder / "notes"), "keep me");
  }
}

TEST_F(EngineCommand, ARunWritesItsOwnSuppressions) {
  const std::string unmap = CLTAPE_EXAMPLES "/forgot_unmap";
  const Words both = {"sh", "-c", "$0; $1; true", kReduce, unmap};
  EXPECT_EQ(Sim({"--write-suppressions", "known"}, both).status, 3);
  EXPECT_THAT(ReadFile(folder / "known"), HasSubstr("\nkernel-race reduce reduce.cl:7\n"));
  const Outcome outcome = Sim({"--suppress", "known"}, both);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err,
              AllOf(testing::ContainsRegex("used ([0-9]) of the [2-9] suppressions"), Not(HasSubstr("stale"))));
}

TEST_F(EngineCommand, ASuppressionMustMatchInEachPart) {
  const std::string misses =
      "out-of-bounds reduce reduce.cl:7\r\nkernel-race other *\r\nkernel-race * other.cl\r\n* * *:6\r\n";
  WriteFile(folder / "known", "\xEF\xBB\xBF# Known.\r\n\r\n" + misses);
  Outcome outcome = Sim({"--suppress", "known"}, {kReduce});
  EXPECT_EQ(outcome.status, 3) << outcome;
  WriteFile(folder / "known", misses + "  kernel-race\tred*  *.cl  # Lockstep.");
  outcome = Sim({"--suppress", "known"}, {kReduce});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("used 1 of the 5"), HasSubstr("stale:\n  out-of-bounds reduce reduce.cl:7\n")));
  WriteFile(folder / "known", "\nkernel-rase * *\n");
  outcome = Sim({"--suppress", "known"}, {kReduce});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("known, line 2: \"kernel-rase\" is no kind of hazard"));
}

TEST_F(EngineCommand, ARerunFindsTheBugInATrace) {
  ASSERT_EQ(Cltape({"record", "-o", "t.cltape", "--", kReduce}).status, 0);
  const Outcome outcome = Cltape({"rerun", "--sim", "--coverage", "k.info", "t.cltape"});
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("hazard: kernel-race"), HasSubstr("reduce.cl:7")));
  EXPECT_THAT(ReadFile(folder / "k.info"), HasSubstr("FNDA:64,reduce"));
}

TEST_F(EngineCommand, ADebuggerStopsOnALineAndShowsItsVariables) {
  const Outcome outcome = Debug(
      {}, {"break reduce.cl:7 if l == 5 && step == 16", "run", "print l * 1000 + step", "print sums[5]", "list 4,4"},
      {"fixed"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("$1 = 5016\n"), HasSubstr("$2 = 44\n"), HasSubstr("sums[l] = l + 1;")))
      << outcome;
}

TEST_F(EngineCommand, BreakHazardStopsOnTheGuiltyLine) {
  const Outcome outcome = Debug({"--break", "hazard"}, {"run", "print l", "continue"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("SIGTRAP"), HasSubstr("reduce.cl:7\n7\t"), HasSubstr("$1 = 1\n"),
                                 HasSubstr("the sum is")))
      << outcome;
}

}  // namespace
}  // namespace cltape::test::engine_command
