#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <sstream>
#include <utility>

#include "support/process.h"

namespace cltape::test {
namespace {

std::map<std::string, std::string> Answers(const std::string& survey) {
  std::map<std::string, std::string> answers;
  std::istringstream lines(survey);
  for (std::string question; std::getline(lines, question, '\t');) std::getline(lines, answers[question]);
  return answers;
}

// docs/simulator.md gives the reason for each kind of difference. A call that is newly refused must be invalid by the
// specification.
TEST(NvidiaH200, TheSimulatorAnswersAlikeButForTheListedDifferences) {
  const Outcome survey = RunProgram({CLTAPE_SURVEY, "nvidia-h200"}, {.environment = {kNoDrivers}});
  ASSERT_EQ(survey.status, 0) << survey;
  const auto simulated = Answers(survey.out);
  auto expected = Answers(ReadFile(CLTAPE_DEVICE_FILES "/nvidia-h200.txt"));
  for (const auto& [question, answer] : Answers(ReadFile(CLTAPE_DEVICE_FILES "/nvidia-h200.simulated.txt"))) {
    EXPECT_NE(std::exchange(expected.at(question), answer), answer) << question << " is listed, but doesn't differ";
    EXPECT_NE(answer, "crash") << question;
  }
  EXPECT_EQ(simulated.size(), expected.size());
  for (const auto& [question, answer] : simulated) EXPECT_EQ(answer, expected[question]) << question;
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
