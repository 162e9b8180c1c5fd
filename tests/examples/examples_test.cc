#include <gmock/gmock.h>
#include <gtest/gtest.h>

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

// The lines of the README's snippets in one language.
std::vector<std::string> ReadmeLines(const std::string& language) {
  std::istringstream readme(ReadFile(CLTAPE_SOURCE "/README.md"));
  std::vector<std::string> lines;
  bool inside = false;
  for (std::string line; std::getline(readme, line);) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
    } else if (inside) {
      lines.push_back(line);
    }
  }
  EXPECT_FALSE(lines.empty());
  return lines;
}

TEST(Examples, EveryStepOfTheTourBehaves) {
  const ScratchFolder folder;
  const Outcome outcome = RunWithExamples({CLTAPE_SOURCE "/examples/tour.sh"}, folder);
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Readme, ItsCppIsPartOfAnExampleThatRuns) {
  const std::string example = ReadFile(CLTAPE_SOURCE "/examples/saxpy_backends.cc");
  for (const std::string& line : ReadmeLines("cpp")) EXPECT_THAT(example, HasSubstr(line + "\n"));
}

TEST(Readme, ItsCommandsPrintWhatItShows) {
  const ScratchFolder folder;
  std::string output;
  for (const std::string& line : ReadmeLines("console")) {
    if (line.starts_with("$ ")) {
      output = RunWithExamples({"sh", "-c", line.substr(2) + " 2>&1"}, folder).out;
    } else if (line != "...") {
      EXPECT_THAT(output, HasSubstr(line + "\n"));
    }
  }
}

}  // namespace
}  // namespace cltape::test
