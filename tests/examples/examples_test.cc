#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "support/process.h"

namespace cltape::test {
namespace {

using ::testing::HasSubstr;

TEST(Examples, OneFunctionRunsOnFourBackends) {
  const ScratchFolder folder;
  const Outcome outcome = RunProgram({CLTAPE_EXAMPLES "/saxpy_backends", folder / "t.cltape"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("clEnqueueNDRangeKernel("));
  EXPECT_THAT(outcome.out, ::testing::EndsWith("stub: y = 0 0 0 0 0 0 0 0\n"
                                               "real: y = 10 12 14 16 18 20 22 24\n"
                                               "recorded: y = 10 12 14 16 18 20 22 24\n"
                                               "replayed: y = 10 12 14 16 18 20 22 24\n"));
}

Outcome RunWithExamples(const std::vector<std::string>& command, const ScratchFolder& folder) {
  const std::string command_folder = std::filesystem::path(CltapePath()).parent_path();
  const std::string path = "PATH=" + command_folder + ":" CLTAPE_EXAMPLES ":" + std::getenv("PATH");
  return RunProgram(command, {.environment = {path}, .directory = folder.path()});
}

// The lines of a page's snippets in one language.
std::vector<std::string> SnippetLines(const std::string& page, const std::string& language) {
  std::istringstream text(ReadFile(CLTAPE_SOURCE "/" + page));
  std::vector<std::string> lines;
  bool inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
    } else if (inside) {
      lines.push_back(line);
    }
  }
  return lines;
}

TEST(Examples, EveryStepOfTheTourBehaves) {
  const ScratchFolder folder;
  const Outcome outcome = RunWithExamples({CLTAPE_SOURCE "/examples/tour.sh"}, folder);
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Examples, TheSimulatorCatchesABugWithNoDriver) {
  const Outcome outcome = RunProgram({CLTAPE_EXAMPLES "/simulated_gpu"}, {.environment = {kNoDrivers}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, ::testing::StartsWith("cltape: hazard: still-mapped: "));
}

class Page : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { ASSERT_FALSE(Lines("cpp").empty() && Lines("console").empty()); }

  static std::vector<std::string> Lines(const std::string& language) { return SnippetLines(GetParam(), language); }
};

std::string PageName(const ::testing::TestParamInfo<std::string>& page) {
  std::string name = std::filesystem::path(page.param).stem();
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Docs, Page,
                         ::testing::Values("README.md", "docs/kernels.md", "docs/simulator.md", "docs/faults.md",
                                           "docs/capture.md", "docs/testing.md", "docs/debugging.md", "docs/rerun.md",
                                           "docs/reproducers.md", "docs/reading-traces.md", "docs/trace-text.md",
                                           "docs/replay.md", "docs/profiles.md", "docs/command.md",
                                           "docs/kernel-checks.md"),
                         PageName);

TEST_P(Page, ItsCppIsPartOfAnExampleThatRuns) {
  const std::string examples =
      ReadFile(CLTAPE_SOURCE "/examples/saxpy_backends.cc") + ReadFile(CLTAPE_SOURCE "/examples/simulated_gpu.cc") +
      ReadFile(CLTAPE_SOURCE "/examples/blur/blur_test.cc") + ReadFile(CLTAPE_SOURCE "/examples/blur/CMakeLists.txt");
  std::vector<std::string> lines = Lines("cpp");
  std::ranges::copy(Lines("cmake"), std::back_inserter(lines));
  for (const std::string& line : lines) {
    EXPECT_NE(examples.find(line + "\n"), std::string::npos) << "no example has: " << line;
  }
}

TEST_P(Page, ItsCommandsPrintWhatItShows) {
  const ScratchFolder folder;
  std::filesystem::copy(CLTAPE_SOURCE "/examples/equalize/theirs.cltape", folder.path());
  std::string output;
  for (const std::string& line : Lines("console")) {
    if (line.starts_with("$ ")) {
      output = RunWithExamples({"sh", "-c", line.substr(2) + " 2>&1"}, folder).out;
    } else if (line != "...") {
      EXPECT_THAT(output, HasSubstr(line + "\n"));
    }
  }
}

}  // namespace
}  // namespace cltape::test
