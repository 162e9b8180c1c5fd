// What passes between a launcher and the drop-in.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "cltape/error.h"
#include "dropin/launch/report_channel.h"
#include "dropin/launch/settings.h"
#include "support/scratch_folder.h"

namespace cltape {
namespace {

class SettingsTest : public testing::Test {
 protected:
  ~SettingsTest() override { Export({}); }

  static void Export(const Settings& settings) {
    for (const auto& [name, value] : settings.Variables()) SetVariable(name, value);
  }
};

TEST_F(SettingsTest, SurviveTheEnvironment) {
  const Settings sent = {.backend = BackendKind::kStub,
                         .record = "a b.cltape",
                         .device = "board.txt",
                         .pick = "Mali",
                         .recording = {.from_source = true, .run = ~uint64_t{0}},
                         .replaying = {.stall_time = std::chrono::milliseconds(1)},
                         .simulating = {.seed = 7, .all_extensions = true, .kernels = KernelRunner::kOclgrind},
                         .ignore = {"arg:k:1:1-3", "source"},
                         .log = true,
                         .fail = {ParseFault(R"(clBuildProgram=CL_BUILD_PROGRAM_FAILURE:log=a,b\c)")}};
  Export(sent);
  const Settings got = Settings::FromEnvironment();
  EXPECT_EQ(got.backend, sent.backend);
  EXPECT_EQ(got.record, sent.record);
  EXPECT_EQ(got.ignore, sent.ignore);
  EXPECT_EQ(got.replaying.stall_time, sent.replaying.stall_time);
  EXPECT_EQ(got.device, sent.device);
  EXPECT_EQ(got.pick, sent.pick);
  EXPECT_EQ(got.simulating.seed, sent.simulating.seed);
  EXPECT_EQ(got.simulating.kernels, sent.simulating.kernels);
  EXPECT_EQ(got.recording.run, sent.recording.run);
  EXPECT_EQ(got.fail, sent.fail);
  EXPECT_TRUE(got.log && got.simulating.all_extensions && got.recording.from_source && !got.recording.timing &&
              !got.recording.passthrough);
}

TEST_F(SettingsTest, BadValuesAndContradictionsAreErrors) {
  for (const auto& [name, value] : {std::pair{"CLTAPE_LOG", "yes"},
                                    {"CLTAPE_STALL", "0"},
                                    {"CLTAPE_STALL", "nan"},
                                    {"CLTAPE_STALL", "5s"},
                                    {"CLTAPE_STALL", "1e99"},
                                    {"CLTAPE_RUN", "-1"},
                                    {"CLTAPE_SEED", "0x10"},
                                    {"CLTAPE_KERNELS", "cuda"},
                                    {"CLTAPE_BACKEND", "stub"},
                                    {"CLTAPE_BACKEND", "sim"},
                                    {"CLTAPE_RECORD", "t.cltape"}}) {
    Export({.replay = "t.cltape"});
    setenv(name, value, 1);
    EXPECT_THROW(Settings::FromEnvironment(), Error) << name << '=' << value;
  }
}

// Their defaults differ, and each is a value like any other for the other.
TEST_F(SettingsTest, OneVariableServesTheReplaysStallTimeAndTheSimulators) {
  Export({.simulating = {.stall_time = ReplayOptions().stall_time}});
  EXPECT_EQ(Settings::FromEnvironment().simulating.stall_time, ReplayOptions().stall_time);
  Export({.replaying = {.stall_time = SimulatorOptions().stall_time}});
  EXPECT_EQ(Settings::FromEnvironment().replaying.stall_time, SimulatorOptions().stall_time);
}

TEST_F(SettingsTest, TheDropInAndTheFixturesReadOnlyTheirOwnVariables) {
  SetVariable("CLTAPE_MODE", "neither");
  EXPECT_NO_THROW(Settings::FromEnvironment());
  SetVariable("CLTAPE_MODE", "record");
  Export({.driver = "libmali.so"});
  SetVariable("CLTAPE_SEED", "none");
  EXPECT_EQ(Settings::FromEnvironment(setting::kForFixtures).Assignments(setting::kForFixtures),
            "CLTAPE_DRIVER=libmali.so CLTAPE_MODE=record ");
  SetVariable("CLTAPE_MODE", "");
}

TEST_F(SettingsTest, ACommandHasTheOptionsThatItsSubcommandTakes) {
  const Settings settings = {
      .record = "a b", .recording = {.timing = true, .snapshot_kernels = {"k", "l"}}, .simulating = {.seed = 3}};
  EXPECT_EQ(settings.Command(setting::kRecord, {"sh", "$x"}),
            "cltape record -o 'a b' --timing --snapshot-kernel k --snapshot-kernel l -- sh '$x'");
  EXPECT_EQ(settings.Command(setting::kRun, {"sh", std::string(30, 'x')}, 30), "cltape run -- sh ...");
}

TEST(ReportChannel, DeliversEachWholeReportOnceAndAFailureOutranksFindings) {
  const test::ScratchFolder folder;
  ReportReader reader(folder.path());
  const ReportWriter writer(folder.path());
  EXPECT_FALSE(reader.called());
  EXPECT_TRUE(writer.Send({kExitFinding, "mismatch: one\n  two"}));
  EXPECT_EQ(reader.Poll().at(0).message, "mismatch: one\n  two");
  EXPECT_EQ(reader.status(), kExitFinding);
  writer.Send({kExitFailure, "disk full"});
  writer.Send({kExitFinding, std::string(10000, 'x')});
  std::ofstream(folder / "reports", std::ios::app) << "3still being written";
  EXPECT_EQ(reader.Poll().size(), 2U);
  EXPECT_TRUE(reader.Poll().empty());
  EXPECT_EQ(reader.status(), kExitFailure);
}

TEST(ReportChannel, FallsBackToStandardError) {
  testing::internal::CaptureStderr();
  EXPECT_FALSE(ReportWriter("/nonexistent").Send({kExitFinding, "leak: buffer#1"}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "cltape: leak: buffer#1\n");
}

}  // namespace
}  // namespace cltape
