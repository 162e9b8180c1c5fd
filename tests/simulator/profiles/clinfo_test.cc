#include "simulator/profiles/clinfo.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "base/text/text.h"
#include "cltape/device_profile.h"
#include "cltape/error.h"
#include "support/scratch_folder.h"

namespace cltape {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string H200Output(const std::string& ending) {
  return test::ReadFile(CLTAPE_SIMULATOR_FILES "/clinfo/nvidia-h200" + ending);
}

std::string ReplacedAll(std::string text, const std::string& from, const std::string& to) {
  EXPECT_THAT(text, HasSubstr(from));
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

class Clinfo : public ::testing::Test {
 protected:
  DeviceProfile Read(const std::string& text, const std::string& pick = {}) const {
    test::WriteFile(folder / "device", text);
    return DeviceProfile::FromFile(folder / "device", pick);
  }

  template <typename Matcher>
  void ExpectRefusal(const std::string& text, const Matcher& message, const std::string& pick = {}) const {
    EXPECT_THAT([&] { Read(text, pick); }, ThrowsMessage<FileError>(AllOf(HasSubstr(folder / "device"), message)));
  }

  test::ScratchFolder folder;
  const DeviceProfile h200 = DeviceProfile::Named("nvidia-h200");
  const std::string plain = H200Output(".txt");
};

class ClinfoForm : public Clinfo, public ::testing::WithParamInterface<std::string> {
 protected:
  const std::string output = H200Output(GetParam());
};

INSTANTIATE_TEST_SUITE_P(All, ClinfoForm, ::testing::Values(".txt", ".raw.txt", ".json"), [](const auto& info) {
  return info.index == 0 ? "Plain" : info.index == 1 ? "Raw" : "Json";
});

TEST_P(ClinfoForm, GivesTheDevicesOwnFigures) {
  const DeviceProfile profile = Read(output);
  EXPECT_EQ(profile.name, "NVIDIA H200");
  EXPECT_EQ(profile.opencl_c_version, 30);
  EXPECT_THAT(profile.max_work_item_sizes, ElementsAre(1024, 1024, 64));
  EXPECT_EQ(profile.global_mem_size, 150109880320U);
  EXPECT_EQ(profile.local_mem_size, 49152U);
  EXPECT_EQ(profile.svm_capabilities, cl_bitfield{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER});
  EXPECT_EQ(profile.other.Number(CL_DEVICE_SINGLE_FP_CONFIG), 191U);
  EXPECT_EQ(profile.other.Number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV), 9U);
  EXPECT_EQ(profile.other.Number(kPciSlotIdNv), 6U);
  EXPECT_EQ(profile.other.Text(CL_PLATFORM_NAME), "NVIDIA CUDA");
  EXPECT_EQ(profile, h200);
}

TEST_P(ClinfoForm, IsTheSameAsWindowsSavesIt) {
  const std::string crlf = ReplacedAll(output + "\n", "\n", "\r\n");
  EXPECT_EQ(Read("\xEF\xBB\xBF" + crlf), h200);
  std::string utf16 = "\xFF\xFE";
  for (const char c : crlf) utf16 += {c, '\0'};
  EXPECT_EQ(Read(utf16), h200);
}

TEST_P(ClinfoForm, IsTheSameAsPeoplePasteIt) {
  EXPECT_EQ(Read("```\n[me@host ~]$ clinfo \"$@\"\n" + output + "[me@host ~]$ \n```\n"), h200);
  EXPECT_EQ(Read("    " + ReplacedAll(output + "\n", "\n", "\n    ")), h200);
  EXPECT_EQ(Read("> " + ReplacedAll(output + "\n", "\n", "\n> ")), h200);
  EXPECT_EQ(Read(ReplacedAll(output, " ", "\xC2\xA0")), h200);
  EXPECT_EQ(Read(std::regex_replace(output, std::regex("  +"), " ")), h200);
}

TEST_P(ClinfoForm, IsTheSameWithEscapeSequencesAnywhere) {
  for (const std::string code :
       {"\x1b[1;32m", "\x1b[38:5:208m", "\x1b[m\x1b[K", "\x1b(B", "\x1b[?2004l", "\x1b]0;me@host: ~\a",
        "\x1b]8;;file:///a\x1b\\", "\u009B0m", "^[[0m", "\u241B[0m", "[01;31m[K", "\x0f"}) {
    SCOPED_TRACE(testing::PrintToString(code));
    const std::string at_ends = Format("{}{}", code, ReplacedAll(output + "\n", "\n", Format("{0}\n{0}", code)));
    EXPECT_EQ(Read(ReplacedAll(ReplacedAll(at_ends, "49152", "49" + code + "152"), "fp64", "f" + code + "p64")), h200);
  }
}

TEST_P(ClinfoForm, PassesOverADriversMessages) {
  std::string noisy = output;
  const size_t at = GetParam() == ".json" ? noisy.find("\"CL_DEVICE_WARP") : noisy.rfind('\n', noisy.find("49152")) + 1;
  noisy.insert(at, "=== CL_PROGRAM_BUILD_LOG ===\nfatal error: can't open \"gfx.bc\"\n");
  EXPECT_EQ(Read(noisy), h200);
}

TEST_P(ClinfoForm, RefusesALimitThatTheDriverDidNotGive) {
  const std::string quote = GetParam() == ".json" ? "\"" : "";
  ExpectRefusal(ReplacedAll(output, "49152", quote + "<printDeviceInfo:9: get : error -30>" + quote),
                HasSubstr("CL_DEVICE_LOCAL_MEM_SIZE of \"NVIDIA H200\" is missing"));
}

TEST_P(ClinfoForm, RefusesAbsurdValues) {
  for (const char* size : {"0", "-1", "1.5", "18446744073709551615", "99999999999999999999999"}) {
    ExpectRefusal(ReplacedAll(output, "49152", size), HasSubstr("CL_DEVICE_LOCAL_MEM_SIZE"));
  }
  ExpectRefusal(ReplacedAll(output, " 4096", " 4000"), HasSubstr("power of two"));
  ExpectRefusal(ReplacedAll(output, " 132", " 4294967297"), HasSubstr("CL_DEVICE_MAX_COMPUTE_UNITS"));
}

TEST_P(ClinfoForm, GivesTheRightProfileOrNoneIfItsEndIsLost) {
  int refused = 0;
  for (size_t size = 0; size < output.size(); size += 199) {
    try {
      const DeviceProfile profile = Read(output.substr(0, GetParam() == ".json" ? size : output.rfind('\n', size) + 1));
      EXPECT_EQ(profile, h200) << size;
    } catch (const FileError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 40);
}

TEST_F(Clinfo, IsTheSameFromALogACommentOrAWebPage) {
  for (const std::string margin :
       {"2031-01-02T03:04:05.0000000Z ", "# ", "// ", " * ", "| ", "[12:00:01] ", "   17  "}) {
    EXPECT_EQ(Read(Format("{}{}", margin, ReplacedAll(plain, "\n", "\n" + margin))), h200) << margin;
  }
  EXPECT_EQ(Read("<pre>" + ReplacedAll(ReplacedAll(plain, "\n", "<br>\n"), "  ", "&nbsp;&nbsp;")), h200);
  EXPECT_EQ(Read(ReplacedAll(plain, "Max clock frequency", "**Max clock frequency**")), h200);
  EXPECT_EQ(Read(ReplacedAll(plain, "        ", "\x1b[8X\x1b[8C")), h200);
  EXPECT_EQ(Read("int  main() {\nLocal\n" + plain), h200);
}

TEST_F(Clinfo, RefusesAListOfExtensionsThatWasShortened) {
  for (const char* mark : {" ... ", " \u2026 ", " <snip> ", ">"}) {
    ExpectRefusal(ReplacedAll(plain, " cl_khr_fp64 cl_khr_3d", std::string(mark) + "cl_khr_3d"),
                  HasSubstr("cut short"));
  }
}

TEST_F(Clinfo, KeepsTheKernelsPreferredMultipleBesideTheDevices) {
  const DeviceProfile profile = Read(std::regex_replace(plain, std::regex(R"((\(kernel\) +)32)"), "$01128"));
  EXPECT_EQ(profile.preferred_work_group_size_multiple, 128U);
  EXPECT_EQ(profile.Describe().Number(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 32U);
}

class AmdsClinfo : public Clinfo {
 protected:
  const std::string amd = test::ReadFile(CLTAPE_SIMULATOR_FILES "/clinfo/amd-program.txt");
};

TEST_F(AmdsClinfo, GivesTheDevicesOwnFigures) {
  const DeviceProfile profile = Read(amd);
  EXPECT_EQ(profile.name, "gfx000");
  EXPECT_EQ(profile.version, 20);
  EXPECT_EQ(profile.vendor_id, 0x1002U);
  EXPECT_EQ(profile.max_clock_frequency, 1234U);
  EXPECT_THAT(profile.max_work_item_sizes, ElementsAre(1024, 512, 64));
  EXPECT_EQ(profile.image2d_max_height, 8192U);
  EXPECT_EQ(profile.preferred_work_group_size_multiple, 64U);
  EXPECT_EQ(profile.svm_capabilities, cl_bitfield{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER});
  EXPECT_EQ(profile.queue_on_host_properties, cl_bitfield{CL_QUEUE_PROFILING_ENABLE});
  EXPECT_TRUE(profile.host_unified_memory);
  EXPECT_TRUE(profile.HasExtension("cl_khr_image2d_from_buffer"));
  EXPECT_EQ(profile.other.Number(CL_DEVICE_SINGLE_FP_CONFIG), cl_bitfield{CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST});
  EXPECT_EQ(profile.other.Number(CL_DEVICE_LOCAL_MEM_TYPE), cl_uint{CL_LOCAL});
  EXPECT_EQ(profile.other.Text(CL_DEVICE_BOARD_NAME_AMD), "Made-up Board: 2");
  EXPECT_THAT(profile.other.answers.at(CL_DEVICE_TOPOLOGY_AMD), ::testing::EndsWith("\x83\x0a\x01"));
  EXPECT_EQ(profile.other.Text(CL_PLATFORM_VERSION), "OpenCL 2.1 Made-up (1.0)");
}

TEST_F(AmdsClinfo, IsTheSameAsPeoplePasteIt) {
  const DeviceProfile profile = Read(amd);
  const std::string rocminfo = "  Name:  gfx000\n  Profile:  BASE_PROFILE\n  Device Type:  GPU\n";
  EXPECT_EQ(Read(rocminfo + "```yaml\n" + amd + "Thanks\n```\nVersion: 3\n" + rocminfo), profile);
  EXPECT_EQ(Read("> " + ReplacedAll(ReplacedAll(amd, "\t", ""), "\n", "\r\n> ")), profile);
  EXPECT_EQ(Read(ReplacedAll(amd, " cl_khr_3d", "\ncl_khr_3d")), profile);
  EXPECT_EQ(Read(plain + amd, "gfx"), profile);
  EXPECT_EQ(Read(amd + plain, "h200"), h200);
}

TEST_F(AmdsClinfo, KeepsTwoDevicesApartAndRefusesOneThatIsCutShort) {
  const std::string two =
      amd + ReplacedAll(ReplacedAll(amd.substr(amd.find("  Device Type")), "gfx000", "gfx001"), "32768", "65536");
  EXPECT_EQ(Read(two, "1").local_mem_size, 32768U);
  EXPECT_EQ(Read(two, "gfx001").local_mem_size, 65536U);
  EXPECT_EQ(Read(two, "gfx001").other.Text(CL_PLATFORM_VENDOR), "Somebody");
  ExpectRefusal(amd.substr(0, amd.rfind("  Extensions")), HasSubstr("CL_DEVICE_EXTENSIONS of \"gfx000\" is missing"));
}

TEST_F(Clinfo, NamesTheLineOfAValueInOtherUnits) {
  ExpectRefusal(ReplacedAll(plain, "49152 (48KiB)", "48 KiB"),
                ::testing::ContainsRegex("line [0-9]+: CL_DEVICE_LOCAL_MEM_SIZE is \"48 KiB\""));
}

TEST_F(Clinfo, SkipsBytesOfAWindowsCodePage) {
  EXPECT_EQ(Read("C:\\Users\\J\xFCrgen>clinfo\n" + ReplacedAll(plain, "NVIDIA H200", "NVIDIA\xAE H200")), h200);
}

TEST_F(Clinfo, NamesTheLimitWhoseLineIsGone) {
  ExpectRefusal(ReplacedAll(plain, "Max work group size ", "gone"), HasSubstr("CL_DEVICE_MAX_WORK_GROUP_SIZE"));
  ExpectRefusal(ReplacedAll(plain, "Max 2D image size", "gone"), HasSubstr("CL_DEVICE_IMAGE2D_MAX_WIDTH"));
}

TEST_F(Clinfo, RefusesTwoValuesForOneLimit) {
  ExpectRefusal(ReplacedAll(plain, "  Local memory type", "  Local memory size  1024\n  Local memory type"),
                HasSubstr("has another value on line"));
}

TEST_F(Clinfo, JoinsALineOfExtensionsThatWasBroken) {
  EXPECT_EQ(Read(ReplacedAll(plain, " cl_khr_fp64 cl_khr_3d", "\ncl_khr_fp\n64 cl_khr_3d")), h200);
}

TEST_F(Clinfo, JoinsTheLinesThatATerminalBroke) {
  for (const std::string& output : {plain, H200Output(".raw.txt")}) {
    for (const char* full_line : {"(.{80})(?=.)", "(.{120})(?=.)"}) {
      EXPECT_EQ(Read(std::regex_replace(output, std::regex(full_line), "$1\n")), h200) << full_line;
    }
  }
}

TEST_F(Clinfo, ReadsOlderLabels) {
  std::string old = ReplacedAll(plain, "cache line size", "cache line");
  old = ReplacedAll(old, "Latest conformance", "Latest comfornace");
  old = ReplacedAll(old, "size multiple (device)", "size multiple (future)");
  old = ReplacedAll(old, "size multiple (kernel)", "size multiple");
  EXPECT_EQ(Read(ReplacedAll(old, "PCI-E, 0000:", "PCI-E, ")), h200);
}

TEST_F(Clinfo, KeepsTheFlagsOfAVendorsSvmApart) {
  const std::string arm =
      "  Shared Virtual Memory (SVM) capabilities (ARM)  (cl_arm_shared_virtual_memory)\n    Atomics  Yes\n";
  EXPECT_EQ(Read(ReplacedAll(plain, "  Minimum alignment", arm + "  Minimum alignment")), h200);
}

class ClinfoOfSeveral : public Clinfo {
 protected:
  // Two platforms of one name: the first has a second device, and the other the H200.
  std::string With(const std::string& type) const {
    const size_t platform = plain.find("  Platform Name");
    const size_t devices = plain.find("  Platform Name", platform + 1);
    const size_t end = plain.find("NULL platform");
    const std::string other_platform = ReplacedAll(plain.substr(platform, devices - platform), "13.0.100", "other");
    const std::string other = ReplacedAll(
        ReplacedAll(plain.substr(devices, end - devices), "NVIDIA H200", "NVIDIA 3050"), "  GPU\n", "  " + type + "\n");
    return "Number of platforms  2\n" + other_platform + plain.substr(platform, devices - platform) + other +
           plain.substr(devices);
  }
};

TEST_F(ClinfoOfSeveral, TakesTheOnlyGpuWithItsPlatform) { EXPECT_EQ(Read(With("CPU")), h200); }

TEST_F(ClinfoOfSeveral, PicksByNumberOrByPartOfTheName) {
  EXPECT_EQ(Read(With("GPU"), "2"), h200);
  EXPECT_EQ(Read(With("GPU"), "h2"), h200);
  EXPECT_EQ(Read(With("CPU"), "cpu").name, "NVIDIA 3050");
  EXPECT_EQ(Read(With("GPU"), "3050").other.Text(CL_PLATFORM_VERSION), "OpenCL 3.0 CUDA other");
}

TEST_F(ClinfoOfSeveral, ListsTheDevicesUnlessOneFits) {
  for (const char* pick : {"", "nvidia", "0", "3", "radeon"}) {
    ExpectRefusal(With("GPU"), HasSubstr("1 \"NVIDIA 3050\", 2 \"NVIDIA H200\""), pick);
  }
}

TEST_F(Clinfo, GivesEachDeviceInJsonItsPlatform) {
  std::string json = H200Output(".json");
  json = ReplacedAll(json, R"("platforms" : [ )",
                     R"("platforms" : [ { "CL_PLATFORM_NAME" : "none" }, { "CL_PLATFORM_NAME" : "b" }, )");
  json = ReplacedAll(json, R"("devices" : [ )",
                     R"("devices" : [ { "online" : [ ] }, { "online" : [ { "CL_DEVICE_NAME" : "cpu" } ],
                        "offline" : [ { "CL_DEVICE_NAME" : "absent" } ] }, )");
  EXPECT_EQ(Read(json), h200);
  const std::vector<DeviceDescription> devices = ReadClinfo(folder / "device");
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_EQ(devices[0].Text(CL_PLATFORM_NAME), "b");
}

TEST_F(Clinfo, RefusesWhatIsNotItsOutput) {
  ExpectRefusal("", HasSubstr("describes no device"));
  ExpectRefusal("Number of platforms  0\n", HasSubstr("describes no device"));
  ExpectRefusal("Number of platforms:\t\t 1\n  Platform Name:\t\t AMD\n", HasSubstr("describes no device"));
  ExpectRefusal(std::string(kMaxClinfoSize + 1, ' '), HasSubstr("larger than 4 MiB"));
  EXPECT_THAT([&] { ReadClinfo(folder / "absent"); }, ThrowsMessage<FileError>(HasSubstr("No such file")));
  EXPECT_THAT([&] { ReadClinfo(folder.path()); }, ThrowsMessage<FileError>(HasSubstr("Is a directory")));
}

}  // namespace
}  // namespace cltape
