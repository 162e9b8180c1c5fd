// Whole programs, unchanged, on the simulator.
#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;

class Simulated : public Programs {
 protected:
  void ExpectSilentPass(const Words& program) const {
    for (const auto& [device, seed] : {std::pair("nvidia-h200", "0"), std::pair("portable", "7")}) {
      const Outcome outcome = Launch({"sim", "--device", device, "--seed", seed}, program, {});
      EXPECT_EQ(outcome.status, 0) << outcome;
      EXPECT_EQ(outcome.out + outcome.err, "ok\n");
    }
  }
};

TEST_F(Simulated, TheTrickyCasesRaiseNoAlarm) {
  const Words names = Lines(RunProgram({Built("tricky")}).out);
  ASSERT_EQ(names.size(), 10U);
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    ExpectSilentPass({Built("tricky"), name});
  }
}

TEST_F(Simulated, EachHazardIsNamedAndItsFixedFormPasses) {
  const std::map<std::string, std::string> kinds = {{"host_ptr_read_without_map", "unmapped-access"},
                                                    {"work_group_too_large", "device-limit"},
                                                    {"local_argument_too_large", "device-limit"},
                                                    {"launch_while_mapped", "still-mapped"},
                                                    {"write_through_read_map", "read-map-write"},
                                                    {"read_used_before_wait", "missing-wait"},
                                                    {"queues_without_dependency", "race"},
                                                    {"sub_buffer_misaligned", "device-limit"},
                                                    {"svm_access_without_map", "unmapped-access"}};
  for (const auto& [name, kind] : kinds) {
    SCOPED_TRACE(name);
    const Outcome outcome = Launch({"sim", "--device", "nvidia-h200"}, {Built("hazards"), name}, {});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("cltape: hazard: " + kind + ": "));
    ExpectSilentPass({Built("hazards"), name, "fixed"});
  }
}

TEST_F(Simulated, AKernelThatCountsOnZerosGetsPoison) {
  const Outcome outcome = Launch({"sim"}, {Built("hazards"), "new_buffer_assumed_zero"}, {});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("wrong value " + std::to_string(0x7ffda7c3 + 1)));
  EXPECT_THAT(outcome.err, HasSubstr("cltape: hazard: undefined-read: "));
  ExpectSilentPass({Built("hazards"), "new_buffer_assumed_zero", "fixed"});
}

TEST_F(Simulated, AnExitHandlerGetsTheResultOfAPendingKernel) {
  const Outcome outcome = Launch({"sim"}, {Built("processes"), "wait_at_exit"}, {"POCL_KERNEL_CACHE=0"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out + outcome.err, "5\n");
}

TEST_F(Simulated, ASystemCallOrAMaskedThreadMayRefillAHostPtr) {
  ExpectSilentPass({Built("simulated"), "host_ptr_refilled"});
}
TEST_F(Simulated, AProgramMaySupplyItsPagesOnDemand) {
  ExpectSilentPass({Built("simulated"), "pages_supplied_on_demand"});
}
TEST_F(Simulated, AnImageOverABufferMayBeTheOnlyImage) {
  ExpectSilentPass({Built("simulated"), "lone_image_over_a_buffer"});
}

TEST_F(Simulated, AStaleHostPtrIsAHazardHoweverTheProgramFails) {
  for (const std::string end : {"END=exit", "END=_exit", "END=abort"}) {
    const Outcome stale = Launch({"sim"}, {Built("simulated"), "ends_with_stale_host_ptr"}, {end});
    EXPECT_EQ(stale.status, 3) << end;
    EXPECT_THAT(stale.err, HasSubstr("cltape: hazard: unmapped-access: "));
  }
  const Outcome mapped = Launch({"sim"}, {Built("simulated"), "ends_with_stale_host_ptr", "fixed"}, {"END=_exit"});
  EXPECT_EQ(mapped.status, 1);
  EXPECT_EQ(mapped.err, "");
  EXPECT_EQ(Launch({"sim"}, {Built("simulated"), "ends_with_stale_host_ptr"}, {"END=well"}).status, 0);
}

TEST_F(Simulated, AScriptCannotHideThatAProcessFailedWithAStaleHostPtr) {
  for (const std::string end : {"END=exit", "END=abort"}) {
    EXPECT_EQ(Launch({"sim"}, {"sh", "-c", "\"$0\" ends_with_stale_host_ptr; true", Built("simulated")}, {end}).status,
              3)
        << end;
  }
}

TEST_F(Simulated, WithNoLauncherAnExitOrACrashTellsOfAStaleHostPtr) {
  for (const std::string end : {"END=exit", "END=abort"}) {
    const Words program = {"env", "-u", "CLTAPE_REPORT", Built("simulated"), "ends_with_stale_host_ptr"};
    EXPECT_THAT(Launch({"sim"}, program, {end}).err, HasSubstr("cltape: hazard: unmapped-access: ")) << end;
  }
}

TEST_F(Simulated, AnUndefinedDownloadIsToldOnlyIfTheProgramFails) {
  const Words program = {Built("simulated"), "ends_after_undefined_download"};
  const Outcome passed = Launch({"sim"}, program, {"END=well"});
  EXPECT_EQ(passed.status, 0);
  EXPECT_EQ(passed.err, "");
  const Outcome failed = Launch({"sim"}, program, {"END=_exit"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("cltape: note: undefined-read: "));
}

TEST_F(Simulated, ToSaveGuardedMemoryIsAHazardAndTheCallWorks) {
  for (const char* program : {"simulated", "simulated_no_plt"}) {
    for (const auto& [name, kind] : {std::pair("saves_before_the_wait", "missing-wait"),
                                     {"sends_before_the_wait", "missing-wait"},
                                     {"saves_after_the_unmap", "unmapped-access"}}) {
      SCOPED_TRACE(std::string(program) + " " + name);
      const Outcome outcome = Launch({"sim"}, {Built(program), name}, {});
      EXPECT_EQ(outcome.status, 3) << outcome;
      EXPECT_THAT(outcome.err, HasSubstr(std::string("cltape: hazard: ") + kind));
      EXPECT_THAT(outcome.out, testing::Not(HasSubstr("wrong value")));
      ExpectSilentPass({Built(program), name, "fixed"});
    }
  }
}

TEST_F(Simulated, AForkedChildMayUseItsCopyOfGuardedMemoryAndTheParentMayNot) {
  Words programs = {"simulated"};
  if (std::string_view(CLTAPE_SANITIZERS).empty()) programs.emplace_back("simulated_asan");
  for (const std::string& program : programs) {
    const Outcome waited = Launch({"sim"}, {Built(program), "forks_before_the_wait", "fixed"}, {});
    EXPECT_EQ(waited.status, 0) << waited;
    const Outcome early = Launch({"sim"}, {Built(program), "forks_before_the_wait"}, {});
    EXPECT_THAT(early.err, HasSubstr("cltape: hazard: missing-wait: the host used byte 0 "));
  }
}

TEST_F(Simulated, AddressSanitizerGuardsToTheByteAndLeavesAHostPtrAlone) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "this build has a sanitizer of its own";
  const Outcome early = Launch({"sim"}, {Built("simulated_asan"), "reads_a_few_bytes_early"}, {});
  EXPECT_EQ(early.status, 3);
  EXPECT_THAT(early.err, HasSubstr("cltape: hazard: missing-wait: the host used byte 0 "));
  EXPECT_EQ(Launch({"sim"}, {Built("simulated_asan"), "reads_a_few_bytes_early", "fixed"}, {}).status, 0);
  EXPECT_EQ(Launch({"sim"}, {Built("simulated_asan"), "host_ptr_refilled"}, {}).status, 0);
}

TEST_F(Simulated, EachFailedBuildIsToldOnceAndWithNoLaunchIsAFinding) {
  const Outcome launched = Launch({"sim"}, {Built("simulated"), "falls_back_after_failed_builds", "fixed"}, {});
  EXPECT_EQ(launched.status, 0);
  Words told = Lines(launched.err);
  std::erase_if(told, [](const std::string& line) { return !line.starts_with("cltape: "); });
  EXPECT_THAT(told, testing::ElementsAre(HasSubstr("'one'"), HasSubstr("'two'")));
  const Outcome idle = Launch({"sim"}, {Built("simulated"), "falls_back_after_failed_builds"}, {});
  EXPECT_EQ(idle.status, 3);
  EXPECT_THAT(idle.err, HasSubstr("cltape: hazard: failed-build: "));
}

TEST_F(Simulated, ALaunchInAnotherProcessExcusesAFailedBuild) {
  const std::string script = "\"$0\" falls_back_after_failed_builds && \"$0\" host_ptr_refilled";
  EXPECT_EQ(Launch({"sim"}, {"sh", "-c", script, Built("simulated")}, {}).status, 0);
}

TEST_F(Simulated, ARefusedCallIsExplainedOnce) {
  const Outcome outcome = Launch({"sim"}, {Built("simulated"), "ignores_refused_calls"}, {});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(Lines(outcome.err), testing::Contains(testing::StartsWith("cltape: ")).Times(1));
  EXPECT_THAT(Lines(outcome.err).at(0), HasSubstr("(clEnqueueReadBuffer) fails with CL_INVALID_VALUE: 4 bytes at"));
  // The second form is that of a build with -g.
  EXPECT_THAT(Lines(outcome.err).at(1),
              testing::AnyOf(HasSubstr(" at  ignores_refused_calls() of simulated"),
                             testing::ContainsRegex(" at  .*simulated.c:[0-9]+, in ignores_refused_calls")));
}

class OtherPeoplesSimulated : public OtherPeoples {
 protected:
  // The trace that the simulator leaves must replay, too.
  void ExpectAsOnTheDriver(const Words& program, const std::string& device = "portable") const {
    const Outcome real = Launch({"run"}, program, {});
    ASSERT_EQ(real.status, 0) << real;
    ASSERT_NE(real.out, "");
    for (const Outcome& outcome : {Launch({"sim", "--device", device, "-o", trace()}, program, {}), Replay(program)}) {
      EXPECT_EQ(outcome.status, 0) << outcome;
      EXPECT_EQ(outcome.out, real.out);
      // PoCL 6.0 alone gives that note.
      const std::regex note("cltape: not simulated: the size of a kernel's own local arrays");
      EXPECT_THAT(std::regex_replace(outcome.err, note, ""), testing::Not(HasSubstr("cltape:")));
    }
  }
};

TEST_F(OtherPeoplesSimulated, ClinfoShowsTheFiguresOfAFile) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "clinfo 3.0.23 overruns a buffer of its own";
  const Outcome outcome =
      Launch({"sim", "--device", File("../simulator/clinfo/nvidia-h200.json")}, {"clinfo", "--raw"}, {});
  EXPECT_EQ(outcome.status, 0) << outcome;
  for (const char* line :
       {"CL_DEVICE_NAME +NVIDIA H200", "CL_DEVICE_MAX_COMPUTE_UNITS +132", "CL_DEVICE_LOCAL_MEM_SIZE +49152"}) {
    EXPECT_THAT(outcome.out, testing::ContainsRegex(line));
  }
}

TEST_F(OtherPeoplesSimulated, ClblastAndClpeak) {
  for (const auto& [program, text] : {std::pair(Words{"clblast_test_xaxpy"}, "test(s) passed"),
                                      std::pair(Words{"clpeak", "--kernel-latency"}, "Kernel launch latency")}) {
    const Outcome outcome = Launch({"sim"}, program, {});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }
}

TEST_F(OtherPeoplesSimulated, Ffmpeg) { ExpectAsOnTheDriver(FfmpegFilters()); }
TEST_F(OtherPeoplesSimulated, OpenCv) { ExpectAsOnTheDriver({"/usr/bin/python3", File("opencv_filters.py")}); }

TEST_F(OtherPeoplesSimulated, PyOpenCl) {
  for (const std::string job : {"array", "reduce", "svm", "events"}) {
    SCOPED_TRACE(job);
    ExpectAsOnTheDriver({"/usr/bin/python3", File("pyopencl_jobs.py"), job},
                        job == "svm" ? "amd-radeon-vii" : "portable");
  }
}

}  // namespace
}  // namespace cltape::test
