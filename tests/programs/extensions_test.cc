// Programs that call extension functions: recorded, replayed, rerun, cut out and simulated.
#include <filesystem>
#include <map>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class WithExtensions : public Programs {
 protected:
  void SetUp() override {
    if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "clinfo fails under the sanitizers";
  }

  // The default profile with more extensions, saved as a user would have it from clinfo.
  std::string Profile() const {
    std::string text = Launch({"sim"}, {"clinfo", "--raw"}, {}).out;
    const std::string list = "CL_DEVICE_EXTENSIONS ";
    text.insert(text.find(list) + list.size(),
                " cl_intel_unified_shared_memory cl_khr_command_buffer cl_khr_command_buffer_mutable_dispatch"
                " cl_ext_buffer_device_address cl_khr_semaphore cl_arm_import_memory cl_arm_import_memory_host"
                " cl_arm_import_memory_dma_buf cl_qcom_ext_host_ptr cl_qcom_ion_host_ptr cl_khr_external_memory"
                " cl_khr_external_memory_opaque_fd");
    WriteFile(trace() + ".txt", text);
    return trace() + ".txt";
  }

  // The trace replays with no driver, and the changed program is a mismatch.
  void ExpectTraceOf(const std::string& name) const {
    const Outcome same = Replay({Built("extensions"), name});
    EXPECT_EQ(same.status, 0) << same;
    EXPECT_EQ(same.out, "ok\n");
    const Outcome changed = Replay({Built("extensions"), name, "changed"});
    EXPECT_EQ(changed.status, 3) << changed;
    EXPECT_THAT(changed.err, HasSubstr("cltape: mismatch: call "));
  }

  static void ExpectReruns(Words command, Words environment = {}) {
    command.insert(command.begin(), "rerun");
    environment.emplace_back("ASAN_OPTIONS=detect_leaks=0");
    const Outcome outcome = RunCltape(command, {.environment = environment});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("no difference"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("compared 0 bytes")));
  }

  // The number of the last call that starts kernels.
  std::string LastLaunch() const {
    std::string number;
    for (const std::string& line : Lines(RunCltape({"dump", trace()}).out)) {
      if (line.find("clEnqueueNDRangeKernel") != std::string::npos ||
          line.find("clEnqueueCommandBufferKHR") != std::string::npos) {
        std::istringstream(line) >> number;
      }
    }
    return number;
  }

  // Returns the reproducer.
  std::string ExportAndBuild(const std::string& path) const {
    const std::string folder = path + ".cpp";
    const Outcome exported = RunCltape({"export", path, "--to", "cpp", "-o", folder});
    EXPECT_EQ(exported.status, 0) << exported;
    const Outcome built =
        RunProgram({CLTAPE_CXX, "-std=c++17", "-Wall", "-Wextra", "-Werror", "main.cpp", "-o", "run", "-lOpenCL"},
                   {.directory = folder});
    EXPECT_EQ(built.status, 0) << built;
    return folder + "/run";
  }
};

class ExtensionCase : public WithExtensions, public testing::WithParamInterface<std::string> {};
std::string NameOfCase(const testing::TestParamInfo<std::string>& info) { return info.param; }

using SimulatedExtension = ExtensionCase;

TEST_P(SimulatedExtension, PassesAndItsTraceReplaysRerunsAndBecomesAReproducer) {
  const std::string profile = Profile();
  const Outcome simulated = Launch({"sim", "--device", profile, "-o", trace()}, {Built("extensions"), GetParam()}, {});
  ASSERT_EQ(simulated.status, 0) << simulated;
  EXPECT_EQ(simulated.err, "");
  ExpectTraceOf(GetParam());
  ExpectReruns({trace(), "--sim", "--device", trace()});

  const std::string part = trace() + ".part";
  const Outcome extracted = RunCltape({"extract", trace(), "--call", LastLaunch(), "-o", part});
  ASSERT_EQ(extracted.status, 0) << extracted;
  ExpectReruns({part, "--sim", "--device", profile});
  const Outcome reproduced = Launch({"sim", "--device", profile}, {ExportAndBuild(part)}, {});
  EXPECT_EQ(reproduced.status, 0) << reproduced;
  EXPECT_THAT(reproduced.out, HasSubstr("agree with the recording"));
}

INSTANTIATE_TEST_SUITE_P(All, SimulatedExtension,
                         testing::Values("blocking_free_waits", "pointers_in_shared_memory", "staged_in_host_memory",
                                         "command_buffer_twice", "unified_copies", "unified_shared_and_host",
                                         "unified_behind_a_pointer", "command_buffer", "mutable_dispatch",
                                         "mutable_offset", "device_address", "semaphore", "arm_host_import",
                                         "arm_descriptor_import", "qualcomm_host_pointer", "external_memory"),
                         NameOfCase);

class OnPocl7 : public ExtensionCase {
 protected:
  static constexpr const char* kDriver = "OCL_ICD_VENDORS=" CLTAPE_NEWER_POCL "/etc/OpenCL/vendors";

  void SetUp() override {
    ExtensionCase::SetUp();
    if (!std::filesystem::exists(CLTAPE_NEWER_POCL "/installed")) GTEST_SKIP() << "PoCL 7.1 is not installed";
  }
};

TEST_P(OnPocl7, RecordsReplaysAndRerunsThereAndOnTheSimulator) {
  const Outcome recorded = Launch({"record", "-o", trace()}, {Built("extensions"), GetParam()}, {kDriver});
  ASSERT_EQ(recorded.status, 0) << recorded;
  EXPECT_EQ(recorded.err, "");
  ExpectTraceOf(GetParam());
  ExpectReruns({trace()}, {kDriver});
  ExpectReruns({trace(), "--sim", "--device", trace()});
  const Outcome reproduced = RunProgram({ExportAndBuild(trace())}, {.environment = {kDriver}});
  EXPECT_EQ(reproduced.status, 0) << reproduced;
}

INSTANTIATE_TEST_SUITE_P(All, OnPocl7,
                         testing::Values("blocking_free_waits", "pointers_in_shared_memory", "staged_in_host_memory",
                                         "command_buffer_twice", "unified_copies", "unified_shared_and_host",
                                         "unified_behind_a_pointer", "command_buffer", "mutable_offset",
                                         "device_address"),
                         NameOfCase);

TEST_F(OnPocl7, ItsCompilerLeavesTheProgramsRandomNumbersAlone) {
  const Words program = {Built("extensions"), "random_data_after_a_build"};
  ASSERT_EQ(Launch({"record", "-o", trace()}, program, {kDriver, "POCL_KERNEL_CACHE=0"}).status, 0);
  ExpectTraceOf(program[1]);
}

TEST_F(OnPocl7, AnUnknownExtensionIsHiddenAndNamedWhenTheProgramAsks) {
  const Outcome recorded = Launch({"record", "-o", trace()}, {"clinfo", "--raw"}, {kDriver});
  EXPECT_THAT(recorded.out, HasSubstr("cl_khr_command_buffer_mutable_dispatch"));
  for (const char* name : {"cl_exp_tensor", "cl_exp_defined_builtin_kernels", "cl_pocl_svm_rect"}) {
    EXPECT_THAT(recorded.out, Not(HasSubstr(name)));
    EXPECT_THAT(recorded.err, HasSubstr(name));
  }
}

// Debian's PoCL has revision 0.9.0.
TEST_F(WithExtensions, AnEarlyRevisionsSignaturesAreFollowed) {
  const Outcome recorded = Record({Built("extensions"), "early_command_buffer"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  EXPECT_THAT(RunCltape({"dump", trace()}).out,
              HasSubstr("clCommandFillBufferKHR(command_buffer#1, buffer#1, pattern 8"));
  ExpectTraceOf("early_command_buffer");
  ExpectReruns({trace()});
  ExpectReruns({trace(), "--sim", "--device", Profile()});
  EXPECT_EQ(RunProgram({ExportAndBuild(trace())}).status, 0);
}

TEST_F(WithExtensions, AFetchedFunctionIsLoggedAndCanBeFailed) {
  const Outcome outcome =
      Launch({"sim", "--device", Profile(), "--log", "--fail", "clEnqueueMemFillINTEL=CL_OUT_OF_RESOURCES"},
             {Built("extensions"), "unified_copies"}, {});
  EXPECT_THAT(outcome.out, HasSubstr("error -5 from"));
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("clDeviceMemAllocINTEL(context#1, device#1"));
}

TEST_F(WithExtensions, ALateStartHasWhatTheHostWroteToImportedMemory) {
  const Words late = {"sim", "--device", "mali-g610", "--start-at", "2", "-o", trace()};
  ASSERT_EQ(Launch(late, {Built("extensions"), "arm_host_import"}, {}).status, 0);
  ExpectReruns({trace(), "--sim", "--device", "mali-g610"});
}

TEST_F(WithExtensions, ARerunNamesTheExtensionThatItsDeviceLacks) {
  ASSERT_EQ(Launch({"sim", "--device", Profile(), "-o", trace()}, {Built("extensions"), "semaphore"}, {}).status, 0);
  const Outcome outcome = RunCltape({"rerun", trace(), "--sim"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("this device has no cl_khr_semaphore"));
}

TEST_F(WithExtensions, SharedMemoryHasItsOldValuesUntilTheHostWaits) {
  const Words simulate = {"sim", "--device", "intel-uhd"};
  EXPECT_EQ(Launch(simulate, {Built("extension_hazards"), "host_reads_shared_memory_early"}, {}).out,
            "wrong value 0, expected 1\n");
  EXPECT_EQ(Launch(simulate, {Built("extension_hazards"), "host_reads_shared_memory_early", "fixed"}, {}).status, 0);
}

TEST_F(WithExtensions, EachWrongUseIsOneHazardAndItsFixIsNone) {
  const std::map<std::string, std::string> hazards = {
      {"host_reads_device_memory", "unmapped-access: "},
      {"frees_memory_in_use", "use-after-release: "},
      {"kernel_overruns_unified_memory", "out-of-bounds: "},
      {"kernel_reads_unset_device_memory", "undefined-read: "},
      {"command_lacks_a_sync_point", "race: "},
      {"command_overruns_its_buffer", "out-of-bounds: "},
      {"address_of_a_released_buffer", "that of a buffer that still exists"},
      {"queues_without_a_wait", "race: "},
      {"signals_twice", "needs a wait between two signals"},
      {"external_memory_is_not_acquired", "not acquired"},
      {"imported_memory_is_gone", "imported is gone"}};
  const Words simulate = {"sim", "--device", Profile()};
  for (const auto& [name, text] : hazards) {
    const Outcome wrong = Launch(simulate, {Built("extension_hazards"), name}, {});
    EXPECT_EQ(wrong.status, 3) << name << wrong;
    EXPECT_THAT(wrong.err, HasSubstr(text)) << name;
    EXPECT_EQ(wrong.err.find("cltape: hazard"), wrong.err.rfind("cltape: hazard")) << name << wrong;
    const Outcome fixed = Launch(simulate, {Built("extension_hazards"), name, "fixed"}, {});
    EXPECT_EQ(fixed.status, 0) << name << fixed;
  }
}

}  // namespace
}  // namespace cltape::test
