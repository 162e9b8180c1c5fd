// Whole programs, unchanged: recorded on the machine's driver, and replayed with the drivers hidden.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;

TEST_F(Programs, TheTrickyCasesReplay) {
  const Words names = Lines(RunProgram({Built("tricky")}).out);
  ASSERT_EQ(names.size(), 10U);
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    ExpectReplays({Built("tricky"), name}, "ok", name == "struct_argument_with_padding" ? "2" : "1");
  }
}

TEST_F(Programs, TheHazardsReplayInTheirFixedForms) {
  const Words names = Lines(RunProgram({Built("hazards")}).out);
  ASSERT_EQ(names.size(), 10U);
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    ExpectReplays({Built("hazards"), name, "fixed"}, "ok");
    EXPECT_EQ(Replay({Built("hazards"), name}).status, 3);
  }
}

TEST_F(Programs, ForkedWorkersAreToldApartByTheirCalls) {
  ExpectReplays({Built("processes"), "workers", "20"}, "");
  for (int i = 0; i < 10; ++i) EXPECT_EQ(Replay({Built("processes"), "workers", "20"}).status, 0);
  for (const char* last_start : {"10", "30"}) {
    const Outcome changed = Replay({Built("processes"), "workers", last_start});
    EXPECT_EQ(changed.status, 3) << changed;
  }
}

TEST_F(Programs, AChildOfForkHasItsOwnPartOfTheTrace) {
  ExpectReplays({Built("processes"), "fork_after_use"}, "ok");
  EXPECT_THAT(RunCltape({"check", trace()}).out, HasSubstr("2 processes"));
}

TEST_F(Programs, AProgramMayCloseAllDescriptors) { ExpectReplays({Built("processes"), "close_descriptors"}, "ok"); }

// The litter has random words, such as stack canaries. In two runs, one of their bytes is often equal by chance.
TEST_F(Programs, MoreRunsFindTheBytesThatWereNeverSetAndLeaveTheOthersChecked) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "a sanitizer brings its own malloc and stack";
#ifndef NDEBUG
  GTEST_SKIP() << "an unoptimized drop-in leaves litter of its own on the stack";
#endif
  ExpectReplays({Built("processes"), "bytes_never_set"}, "ok", "4");
  EXPECT_EQ(Replay({Built("processes"), "bytes_never_set", "changed"}).status, 3);
}

TEST_F(Programs, ExitHandlersAreRecorded) { ExpectReplays({Built("processes"), "work_in_exit_handler"}, "ok\n4\n"); }

TEST_F(Programs, DataOfManyChunksReplays) { ExpectReplays({Built("processes"), "large", "3", "2"}, "ok"); }

TEST_F(Programs, AfterAFatalSignalTheTraceHasEveryCallAndMarksTheRunningOne) {
  for (const int signal : {SIGABRT, SIGSEGV, SIGKILL}) {
    EXPECT_EQ(Record({Built("processes"), "die", std::to_string(signal)}).status, 128 + signal);
    const Outcome dump = RunCltape({"dump", trace()});
    EXPECT_EQ(dump.status, 3);
    EXPECT_EQ(RunCltape({"diff", trace(), trace()}).status, 3);
    EXPECT_THAT(Lines(dump.out), testing::Contains(HasSubstr("clFinish")).Times(3000));
    EXPECT_THAT(Lines(dump.out), testing::Contains(testing::ContainsRegex("3006 .*clWaitForEvents.*running")));
    EXPECT_THAT(Replay({Built("processes"), "die", std::to_string(signal)}).err,
                HasSubstr("never returned in the recording"));
  }
}

// Made once on PoCL 3.1, and never again: every later version must replay these bytes.
TEST_F(Programs, ATraceOfFormat1Replays) {
  const Words program = {"sh",
                         "-c",
                         "for name; do \"$0\" $name || exit; done",
                         Built("tricky"),
                         "staging_through_host",
                         "callback_is_the_only_wait",
                         "threads_with_own_queues",
                         "include_from_temporary_folder",
                         "svm_linked_list",
                         "host_ptr_map_is_the_host_ptr",
                         "polling_with_backoff",
                         "struct_argument_with_padding"};
  std::filesystem::copy(File("format_1.cltape"), trace());
  EXPECT_EQ(RunCltape({"check", trace()}).status, 0);
  const Outcome replayed = Replay(program);
  EXPECT_EQ(replayed.status, 0) << replayed;
  EXPECT_THAT(Lines(replayed.out), testing::AllOf(testing::SizeIs(8), testing::Each("ok")));
}

TEST_F(OtherPeoples, Clinfo) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "clinfo 3.0.23 overruns a buffer of its own";
  ExpectReplays({"clinfo", "--raw"}, "CL_DEVICE_NAME");
}

TEST_F(OtherPeoples, Clpeak) { ExpectReplays({"clpeak", "--kernel-latency"}, "Kernel launch latency"); }
TEST_F(OtherPeoples, Clblast) { ExpectReplays({"clblast_test_xaxpy"}, "test(s) passed"); }
TEST_F(OtherPeoples, OpenCv) { ExpectReplays({"/usr/bin/python3", File("opencv_filters.py")}, "threshold"); }

TEST_F(OtherPeoples, Ffmpeg) { ExpectReplays(FfmpegFilters(), "rawvideo"); }

TEST_F(OtherPeoples, PyOpenCl) {
  for (const char* job : {"array", "reduce", "svm", "events"}) {
    SCOPED_TRACE(job);
    ExpectReplays({"/usr/bin/python3", File("pyopencl_jobs.py"), job}, " ok");
  }
}

}  // namespace
}  // namespace cltape::test
