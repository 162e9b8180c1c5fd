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
    for (const auto& [name, value] : settings.Variables()) {
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
    }
  }
};

TEST_F(SettingsTest, SurviveTheEnvironment) {
  const Settings sent = {.backend = Settings::BackendKind::kStub,
                         .record = "a b.cltape",
                         .log = true,
                         .ignore = {"arg:k:1:1-3", "source"},
                         .stall = std::chrono::milliseconds(1),
                         .from_source = true,
                         .device = "board.txt",
                         .pick = "Mali",
                         .seed = 0,
                         .kernels = Settings::Kernels::kOclgrind,
                         .all_extensions = true,
                         .run = ~uint64_t{0}};
  Export(sent);
  const Settings got = Settings::FromEnvironment();
  EXPECT_EQ(got.backend, sent.backend);
  EXPECT_EQ(got.record, sent.record);
  EXPECT_EQ(got.ignore, sent.ignore);
  EXPECT_EQ(got.stall, sent.stall);
  EXPECT_EQ(got.device, sent.device);
  EXPECT_EQ(got.pick, sent.pick);
  EXPECT_EQ(got.seed, sent.seed);
  EXPECT_EQ(got.kernels, sent.kernels);
  EXPECT_EQ(got.run, sent.run);
  EXPECT_TRUE(got.log && got.all_extensions && got.from_source && !got.timing && !got.passthrough);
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
