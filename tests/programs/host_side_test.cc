// A replay does on the host what the device's driver did there, or says that it can't.
#include <gmock/gmock.h>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class HostSide : public Programs {
 protected:
  static Words Case(const std::string& name) { return {Built("host_side"), name}; }
  static Words Changed(const std::string& name) { return {Built("host_side"), name, "changed"}; }

  void ExpectChangeFails(const std::string& name, int status, const std::string& message) const {
    const Outcome changed = Replay(Changed(name));
    EXPECT_EQ(changed.status, status) << changed;
    EXPECT_THAT(changed.err, HasSubstr(message));
  }

  void ExpectRefusal(const std::string& name, const std::string& cause) const {
    ASSERT_EQ(Record(Case(name)).status, 0);
    const Outcome refused = Replay(Case(name));
    EXPECT_EQ(refused.status, 2) << refused;
    EXPECT_THAT(refused.err,
                AllOf(HasSubstr("can't be replayed: "), HasSubstr(cause), HasSubstr("--ignore unreplayable")));
    const Outcome accepted = Launch({"replay", trace(), "--ignore", "unreplayable"}, Case(name), {kNoDrivers});
    EXPECT_EQ(accepted.status, 0) << accepted;
    EXPECT_THAT(accepted.err, HasSubstr(cause));
  }
};

// ThreadSanitizer rightly objects to these programs, or can't follow their signal handler.
class RacyHostSide : public HostSide {
 protected:
  void SetUp() override {
    if (std::string_view(CLTAPE_SANITIZERS).find("thread") != std::string_view::npos)
      GTEST_SKIP() << "not under ThreadSanitizer";
  }
};

TEST_F(HostSide, WhatKernelsPrintKeepsItsPlaceInTheOutput) {
  const std::string bare = RunProgram(Case("kernel_prints"), {.environment = {"ASAN_OPTIONS=detect_leaks=0"}}).out;
  ASSERT_THAT(bare, HasSubstr("kernel has 7\n"));
  ExpectReplays(Case("kernel_prints"), bare);
}

TEST_F(HostSide, AKernelBehindAUserEventPrintsOnceThatIsSet) {
  ExpectReplays(Case("kernel_prints_behind_a_user_event"), "before\nkernel has 5\n");
}

TEST_F(RacyHostSide, TextOfAnotherThreadIsNotTakenForAKernels) {
  ASSERT_EQ(Record(Case("kernel_prints_beside_a_thread")).status, 0);
  Outcome replayed = Replay(Case("kernel_prints_beside_a_thread"));
  EXPECT_EQ(replayed.status, 0);
  EXPECT_EQ(std::erase(replayed.out, '.'), 100U);
  EXPECT_EQ(replayed.out, "kernel has 5\nkernel has 6\nkernel has 7\nok\n");
}

TEST_F(HostSide, ATraceFromTheSimulatorHasWhatKernelsPrinted) {
  const Outcome simulated = Launch({"sim", "-o", trace()}, Case("kernel_prints"), {});
  ASSERT_THAT(simulated.out, HasSubstr("kernel has 7\n"));
  EXPECT_EQ(Replay(Case("kernel_prints")).out, simulated.out);
}

TEST_F(RacyHostSide, ANativeKernelMayCallOpenClAndFillALaterWritesSource) {
  ExpectReplays(Case("native_kernel_fills_a_source"), "ok");
}

TEST_F(HostSide, ANativeKernelRunsOnTheRecordedBytes) {
  ExpectReplays(Case("native_kernel"), "sum 112\n");
  ExpectChangeFails("native_kernel", 3, "its function wrote other bytes");
}

TEST_F(HostSide, ANativeKernelRunsWithoutAWait) { ExpectReplays(Case("native_kernel_is_the_only_wait"), "ok"); }

TEST_F(RacyHostSide, AReadThatIsNeverWaitedForArrives) { ExpectReplays(Case("never_waits"), "saw 5\n"); }

TEST_F(RacyHostSide, WhatWasSeenAfterASleepArrivesBeforeTheWait) {
  ExpectReplays(Case("waits_after_use"), "saw 1\nsaw 2\nsaw 3\n");
}

TEST_F(RacyHostSide, ResultsThatWereChangedWithoutAWaitAreNotPassedOffAsTheDevices) {
  ExpectRefusal("changes_results_before_the_wait", "before it waits for them");
  EXPECT_THAT(Record(Case("never_waits_and_reuses")).err, HasSubstr("never waited for 1 command"));
  EXPECT_THAT(Record(Case("sleeps_for_shared_memory")).err, HasSubstr("never waited for 1 command"));
}

TEST_F(RacyHostSide, ASourceMustStayAsItIsUntilItsWriteIsComplete) {
  for (const char* name : {"changes_source", "changes_source_and_reads_into_it"}) {
    SCOPED_TRACE(name);
    ExpectReplays(Case(name), "ok");
    ExpectChangeFails(name, 3, "its source was changed or freed");
  }
}

TEST_F(RacyHostSide, AProgramThatChangedItsSourceInTheRecordingTooReplays) {
  ExpectReplays(Changed("changes_source"), "ok");
}

TEST_F(RacyHostSide, WhatTheHostWritesToSharedMemoryBetweenLaunchesIsChecked) {
  ExpectReplays(Case("writes_shared_memory_between_launches"), "ok");
  ExpectChangeFails("writes_shared_memory_between_launches", 2, "the host writes to svm#1");
}

TEST_F(HostSide, AUserEventMayBeSetBeforeOrAfterItsWriteIsQueued) {
  ExpectReplays(Case("gated_writes"), "ok");
  EXPECT_EQ(Replay(Changed("gated_writes")).status, 0);
}

TEST_F(RacyHostSide, AProgramMaySupplyItsPagesOnDemand) {
  ExpectReplays(Case("pages_on_demand"), "ok");
  ExpectChangeFails("pages_on_demand", 3, "clEnqueueWriteBuffer");
}

TEST_F(HostSide, SmallChangesToALargeHostPtrAreDeliveredCheckedAndShortAsText) {
  ExpectReplays(Case("tiles_of_a_host_ptr"), "ok");
  ExpectChangeFails("tiles_of_a_host_ptr", 3, "the first at byte 12000");
  const std::string text = trace() + ".txt";
  ASSERT_EQ(RunCltape({"export", trace(), "--to", "text", "-o", text}).status, 0);
  EXPECT_THAT(ReadFile(text), HasSubstr("as_before 8"));
  ASSERT_EQ(RunCltape({"import", text, "-o", trace()}).status, 0);
  EXPECT_EQ(Replay(Case("tiles_of_a_host_ptr")).status, 0);
}

TEST_F(HostSide, WhatCannotBeReplayedIsRefusedUnlessARuleAcceptsIt) {
  ExpectRefusal("svm_atomics", "SVM with atomics");
  ExpectRefusal("plain_memory_as_svm", "plain host memory");
  EXPECT_THAT(RunCltape({"check", trace()}).out,
              AllOf(HasSubstr("plain host memory"), testing::Not(HasSubstr("complete"))));
}

}  // namespace
}  // namespace cltape::test
