#include <nlohmann/json.hpp>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Diff : public LauncherFixture {
 protected:
  Outcome Between(const Words& first, const Words& second, const Words& flags = {}) const {
    EXPECT_THAT(Cltape(Words{"record", "--stub", "-o", "a", "--"} + Client(first)), PassesQuietly());
    EXPECT_THAT(Cltape(Words{"record", "--stub", "-o", "b", "--"} + Client(second)), PassesQuietly());
    return Cltape(Words{"diff"} + flags + Words{"a", "b"});
  }
};

TEST_F(Diff, TwoRunsOfOneProgramAreEqual) {
  const Outcome outcome = Between({"launch=1"}, {"launch=1"});
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_EQ(outcome.out, "no differences\n");
}

TEST_F(Diff, ListsDifferencesOnStandardOutput) {
  const Outcome outcome = Between({"launch=1"}, {"launch=2", "launch=2"});
  EXPECT_THAT(outcome, Ends(3, ""));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("clSetKernelArg"),
                                 HasSubstr("2 differences: 1 in the calls, 1 in the program's input\n")));
}

TEST_F(Diff, StaysAlignedAfterCallsThatOnlyOneTraceHas) {
  const Outcome outcome = Between({"launch=1", "launch=2"}, {"launch=1", "build=-DA", "launch=2"}, {"--json"});
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_THAT(report.at("differences").at(0).at("text").get<std::string>(), HasSubstr("clCreateProgramWithSource"));
  EXPECT_EQ(report.at("counts").at("input"), 0);
}

TEST_F(Diff, CountsWhatItDoesNotList) {
  Words first;
  Words second;
  for (int i = 0; i < 25; ++i) {
    first.push_back("launch=" + std::to_string(i));
    second.push_back("launch=" + std::to_string(100 + i));
  }
  EXPECT_THAT(Between(first, second).out, HasSubstr("25 in the program's input (5 not listed)"));
}

TEST_F(Diff, SaysHowMuchARuleLeftUnchecked) {
  const Outcome outcome = Between({"launch=1"}, {"launch=2"}, {"--ignore", "arg:tick:0"});
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_EQ(outcome.out, "no differences; 4 bytes unchecked\n");
}

TEST_F(Diff, PrintsJson) {
  const Outcome outcome = Between({"launch=1", "build=-DA=\xff"}, {"launch=2", "build=-DA=1"}, {"--json"});
  EXPECT_THAT(outcome, Ends(3, ""));
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report.at("equal"), false);
  EXPECT_EQ(report.at("counts").at("input"), 2);
  EXPECT_EQ(report.at("differences").at(0).at("kind"), "input");
  EXPECT_EQ(report.at("differences").at(0).at("process"), 1);
  EXPECT_GT(report.at("differences").at(0).at("first_call"), 0);
  EXPECT_EQ(nlohmann::json::parse(Cltape({"diff", "--json", "a", "a"}).out).at("equal"), true);
}

}  // namespace
}  // namespace cltape::test
