#include <nlohmann/json.hpp>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class DevicesCommand : public LauncherFixture {
 protected:
  const std::string h200 = std::filesystem::path(__FILE__).parent_path() / "../../simulator/clinfo/nvidia-h200.txt";
};

TEST_F(DevicesCommand, ListsTheProfilesWithNoDriver) {
  const Outcome outcome = Cltape({"devices"});
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_THAT(outcome.out, ContainsRegex("\nportable +GPU +3.0 +256 +32 KiB +64 KiB +1 GiB +4 GiB +256 B +yes +yes"));
  EXPECT_THAT(outcome.out, HasSubstr("This machine has no OpenCL device."));
}

TEST_F(DevicesCommand, PrintsJson) {
  const Outcome outcome = Cltape({"devices", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json["profiles"].size(), 13U);
  EXPECT_EQ(json["profiles"][0]["profile"], "portable");
  EXPECT_EQ(json["profiles"][0]["local_mem_size"], 32768);
  EXPECT_EQ(json["devices"], nlohmann::json::array());
}

TEST_F(DevicesCommand, FailsForADriverThatWasNamedAndIsNotThere) {
  EXPECT_THAT(Cltape({"devices", "--driver", "./libabsent.so"}), FailsInOneLine("libabsent.so"));
}

TEST_F(DevicesCommand, ListsAFilesDevicesByTheirNumbers) {
  WriteFile(folder / "two.txt", ReadFile(h200) + ReadFile(h200));
  const Outcome outcome = Cltape({"devices", "two.txt"});
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_THAT(outcome.out, ContainsRegex("\n2 +GPU +3.0 +1024 +48 KiB .* 139.8 GiB .* NVIDIA H200\n"));
  EXPECT_EQ(nlohmann::json::parse(Cltape({"devices", "two.txt", "--json"}).out)["devices"][1]["number"], 2);
}

TEST_F(DevicesCommand, SaysWhatAFileLacks) {
  WriteFile(folder / "cut.txt", ReadFile(h200).substr(0, ReadFile(h200).find("  Local memory size")));
  EXPECT_THAT(Cltape({"devices", "cut.txt"}), Ends(2, HasSubstr("CL_DEVICE_LOCAL_MEM_SIZE")));
  EXPECT_THAT(Cltape({"devices", "absent.txt"}), FailsInOneLine("absent.txt"));
}

}  // namespace
}  // namespace cltape::test
