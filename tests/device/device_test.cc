#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "support/process.h"

namespace cltape::test {
namespace {

std::map<std::string, std::string> Answers(const std::string& survey) {
  std::map<std::string, std::string> answers;
  std::istringstream lines(survey);
  for (std::string question; std::getline(lines, question, '\t');) std::getline(lines, answers[question]);
  return answers;
}

// docs/simulator.md gives the reason for each.
TEST(NvidiaH200, TheSimulatorAnswersAlikeOrIsStricter) {
  const std::set<std::string> explained = {"clCreateContextFromType",
                                           "clCreateContextFromType: device_type = 1",
                                           "clCreateContextFromType: device_type = 3",
                                           "clGetCommandQueueInfo: CL_QUEUE_DEVICE_DEFAULT",
                                           "clGetDeviceIDs: device_type = 3",
                                           "clGetDeviceIDs: platform = 0",
                                           "clGetDeviceInfo: CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES",
                                           "clGetDeviceInfo: CL_DEVICE_EXTENSIONS",
                                           "clGetDeviceInfo: CL_DEVICE_EXTENSIONS_WITH_VERSION",
                                           "clGetDeviceInfo: CL_DEVICE_PARTITION_TYPE",
                                           "clGetKernelWorkGroupInfo: CL_KERNEL_LOCAL_MEM_SIZE",
                                           "clGetKernelWorkGroupInfo: CL_KERNEL_WORK_GROUP_SIZE",
                                           "clGetMemObjectInfo: CL_MEM_FLAGS",
                                           "clGetPlatformInfo: CL_PLATFORM_EXTENSIONS",
                                           "clGetPlatformInfo: CL_PLATFORM_EXTENSIONS_WITH_VERSION",
                                           "clGetPlatformInfo: platform = 0",
                                           "clGetProgramBuildInfo: CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE",
                                           "clGetProgramBuildInfo: CL_PROGRAM_BUILD_LOG",
                                           "clGetProgramInfo: CL_PROGRAM_BINARY_SIZES"};
  const Outcome survey = RunProgram({CLTAPE_SURVEY, "nvidia-h200"}, {.environment = {kNoDrivers}});
  ASSERT_EQ(survey.status, 0) << survey;
  const auto simulated = Answers(survey.out);
  std::set<std::string> different;
  size_t accepted_only_there = 0;
  const auto measured = Answers(ReadFile(CLTAPE_DEVICE_FILES "/nvidia-h200.txt"));
  for (const auto& [question, answer] : simulated) {
    ASSERT_TRUE(measured.contains(question)) << "the H200 was never asked: " << question;
    const std::string& real = measured.at(question);
    const bool refuses = answer.starts_with("CL_") && answer != "CL_SUCCESS";
    if (refuses && real == "CL_SUCCESS") ++accepted_only_there;
    if (answer == "crash" || (answer != real && (!refuses || real.starts_with('"')))) different.insert(question);
  }
  EXPECT_EQ(simulated.size(), measured.size());
  EXPECT_EQ(different, explained);
  EXPECT_EQ(accepted_only_there, 41U) << "a call that is newly refused must be invalid by the specification";
}

class NvidiaTraces : public testing::Test {
 protected:
  static Outcome Cltape(const std::vector<std::string>& words, std::vector<std::string> environment = {}) {
    environment.emplace_back("ASAN_OPTIONS=detect_leaks=0");  // The programs leave their memory to the end.
    return RunCltape(words, {.environment = environment});
  }

  const std::vector<std::filesystem::path> traces{std::filesystem::directory_iterator(CLTAPE_DEVICE_FILES "/traces"),
                                                  {}};
};

TEST_F(NvidiaTraces, ReplayWithNoDriverAndCatchAChange) {
  ASSERT_EQ(traces.size(), 11U);
  for (const std::filesystem::path& trace : traces) {
    const bool is_saxpy = trace.stem() == "saxpy";
    const Outcome outcome = Cltape(
        {"replay", trace, "--", is_saxpy ? CLTAPE_SAXPY : CLTAPE_TRICKY, is_saxpy ? "2" : trace.stem()}, {kNoDrivers});
    EXPECT_EQ(outcome.status, 0) << trace << outcome;
    EXPECT_EQ(outcome.out, is_saxpy ? "y = 10 12 14 16 18 20 22 24\n" : "ok\n");
    EXPECT_EQ(Cltape({"replay", trace, "--", CLTAPE_SAXPY, "3"}, {kNoDrivers}).status, 3) << trace;
  }
}

TEST_F(NvidiaTraces, GiveTheSameBytesOnPoclAndOnTheSimulator) {
  ASSERT_FALSE(traces.empty());
  for (const std::filesystem::path& trace : traces) {
    for (const Outcome& outcome :
         {Cltape({"rerun", trace}), Cltape({"rerun", trace, "--sim", "--device", "nvidia-h200"})}) {
      EXPECT_EQ(outcome.status, 0) << trace << outcome;
    }
  }
}

}  // namespace
}  // namespace cltape::test
