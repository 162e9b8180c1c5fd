#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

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

TEST(Examples, EveryStepOfTheTourBehaves) {
  const ScratchFolder folder;
  const std::string command_folder = std::filesystem::path(CltapePath()).parent_path();
  const std::string path = "PATH=" + command_folder + ":" CLTAPE_EXAMPLES ":" + std::getenv("PATH");
  const Outcome outcome = RunProgram({CLTAPE_TOUR}, {.environment = {path}, .directory = folder.path()});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace cltape::test
