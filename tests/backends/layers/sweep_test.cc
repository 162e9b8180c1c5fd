#include "cltape/sweep.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "backends/stub_fixture.h"
#include "cltape/error.h"

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class SweepTest : public StubTest {
 protected:
  // Makes two buffers and flushes. It calls `on_error` if the second buffer can't be made, which gives its result.
  auto Body(const std::function<bool(Backend&, cl_mem first)>& on_error) {
    return [this, on_error](Backend& api) {
      cl_mem first = api.CreateBuffer(context, 0, 4, nullptr, nullptr);
      if (first == nullptr) return false;
      cl_mem second = api.CreateBuffer(context, 0, 8, nullptr, nullptr);
      if (second == nullptr) return on_error(api, first);
      const bool flushed = api.Flush(queue) == CL_SUCCESS;
      api.ReleaseMemObject(second);
      api.ReleaseMemObject(first);
      return flushed;
    };
  }

  static bool CleanUp(Backend& api, cl_mem first) { return api.ReleaseMemObject(first) != CL_SUCCESS; }

  // The one finding, which must be for the second buffer.
  SweepFinding Find(const std::function<bool(Backend&, cl_mem)>& on_error, const SweepOptions& options = {}) {
    const SweepReport report = SweepFaults(stub, Body(on_error), options);
    EXPECT_FALSE(report.passed());
    EXPECT_EQ(report.findings.size(), 1U) << report;
    EXPECT_EQ(report.findings.at(0).fault, ParseFault("clCreateBuffer@2=CL_MEM_OBJECT_ALLOCATION_FAILURE"));
    return report.findings.at(0);
  }
};

TEST_F(SweepTest, ABodyThatCleansUpAndReportsPasses) {
  const SweepReport report = SweepFaults(stub, Body(CleanUp));
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_EQ(report.Summary(), "sweep: 3 runs: no finding");
  EXPECT_THAT(stub.calls(Function::kCreateBuffer), ElementsAre());
}

TEST_F(SweepTest, ALeakOnAnErrorPathIsFoundWithBothCalls) {
  std::ostringstream text;
  text << SweepFaults(stub, Body([](Backend& /*api*/, cl_mem /*first*/) { return false; }));
  EXPECT_EQ(text.str(),
            "sweep: leaked: when call 2, clCreateBuffer(context#1, 0, 8 bytes) gave "
            "CL_MEM_OBJECT_ALLOCATION_FAILURE\n"
            "  leak: buffer#1 was never released; call 1 made it: clCreateBuffer(context#1, 0, 4 bytes)\n"
            "  The fault, for ParseFault(): clCreateBuffer@2=CL_MEM_OBJECT_ALLOCATION_FAILURE\n"
            "sweep: 3 runs: 1 leaked\n");
}

TEST_F(SweepTest, ADoubleReleaseIsFound) {
  const SweepFinding finding = Find([](Backend& api, cl_mem first) {
    CleanUp(api, first);
    CleanUp(api, first);
    return false;
  });
  EXPECT_EQ(finding.problem, SweepProblem::kLeaked);
  EXPECT_THAT(finding.details, ElementsAre(HasSubstr("released once too often")));
}

TEST_F(SweepTest, ACrashIsFoundAndSoIsAnExit) {
  const SweepFinding crash = Find([](Backend& /*api*/, cl_mem /*first*/) -> bool { std::abort(); });
  EXPECT_EQ(crash.problem, SweepProblem::kCrashed);
  EXPECT_THAT(crash.message, HasSubstr("killed by signal 6"));
  EXPECT_THAT(Find([](Backend& /*api*/, cl_mem /*first*/) -> bool { _exit(0); }).message,
              HasSubstr("ended the process with status 0"));
}

TEST_F(SweepTest, AHangIsFound) {
  const SweepReport report = SweepFaults(stub, [&](Backend& api) { return api.Flush(queue) == CL_SUCCESS || pause(); },
                                         {.timeout = std::chrono::milliseconds(200)});
  // On a slow machine, the run may also not have reached its fault.
  EXPECT_THAT(report.Summary(), testing::StartsWith("sweep: 1 run: 1 hung"));
}

TEST_F(SweepTest, ASwallowedErrorIsFoundUnlessItIsAllowed) {
  const auto swallow = [](Backend& api, cl_mem first) { return !CleanUp(api, first); };
  EXPECT_EQ(Find(swallow).problem, SweepProblem::kSwallowed);
  EXPECT_TRUE(SweepFaults(stub, Body(swallow), {.allow = {SweepProblem::kSwallowed}}).passed());
}

TEST_F(SweepTest, TheCheckRunsAfterEachBody) {
  bool spoilt = false;
  const SweepFinding finding =
      Find([&](Backend& api, cl_mem first) { return (spoilt = true) && CleanUp(api, first); }, {.check = [&] {
             if (spoilt) throw Error("the cache is spoilt");
           }});
  EXPECT_EQ(finding.problem, SweepProblem::kFailedCheck);
  EXPECT_THAT(finding.details, ElementsAre("the cache is spoilt"));
}

TEST_F(SweepTest, ABodyReportsByStatusOrByThrowing) {
  EXPECT_TRUE(SweepFaults(stub, [&](Backend& api) { return api.Flush(queue); }).passed());
  const auto throwing = [&](Backend& api) {
    if (api.Flush(queue) != CL_SUCCESS) throw Error("no flush");
  };
  EXPECT_TRUE(SweepFaults(stub, throwing).passed());
  EXPECT_EQ(SweepFaults(stub, [&](Backend& api) { api.Flush(queue); }).Summary(), "sweep: 1 run: 1 swallowed");
}

TEST_F(SweepTest, OptionsChooseTheRuns) {
  const auto runs = [&](const SweepOptions& options) { return SweepFaults(stub, Body(CleanUp), options).runs; };
  EXPECT_EQ(runs({.only = {Function::kReleaseMemObject}}), 2U);
  EXPECT_EQ(runs({.skip = {Function::kCreateBuffer}}), 1U);
  EXPECT_EQ(runs({.first = 1}), 2U);
  EXPECT_EQ(runs({.all_errors = true}), 3U + 3 + 2);
}

TEST_F(SweepTest, WhatAlwaysLeaksIsReportedOnceAndACallThatAlwaysFailsIsNotSwept) {
  const SweepReport report = SweepFaults(stub, [&](Backend& api) {
    size_t size = 0;
    api.GetDeviceInfo(device, 0x7777, 0, nullptr, &size);
    return api.CreateBuffer(context, 0, 4, nullptr, nullptr) != nullptr && api.Flush(queue) == CL_SUCCESS;
  });
  EXPECT_EQ(report.Summary(), "sweep: 2 runs: 1 leaked");
  EXPECT_EQ(report.findings.at(0).message, "sweep: leaked: with no fault");
}

TEST_F(SweepTest, FewerReferencesLeftThanWithNoFaultAreNoFindingButMoreAre) {
  const auto sweep = [&](int retains_after_failure) {
    const SweepReport report = SweepFaults(stub,
                                           [&](Backend& api) {
                                             cl_mem kept = api.CreateBuffer(context, 0, 4, nullptr, nullptr);
                                             const bool flushed = api.Flush(queue) == CL_SUCCESS;
                                             for (int i = flushed ? 2 : retains_after_failure; i > 0; --i) {
                                               api.RetainMemObject(kept);
                                             }
                                             return flushed;
                                           },
                                           {.only = {Function::kFlush}});
    return report.Summary();
  };
  for (const int retains : {0, 1, 2}) EXPECT_EQ(sweep(retains), "sweep: 1 run: 1 leaked") << retains;
  EXPECT_EQ(sweep(3), "sweep: 1 run: 2 leaked");
}

TEST_F(SweepTest, ASecondOpenMapIsNotExcusedByTheOneThatIsAlwaysLeft) {
  cl_mem buffer = NewBuffer(4);
  const auto body = [&](Backend& api) {
    const cl_int status = api.Flush(queue);
    for (int i = status == CL_SUCCESS ? 1 : 2; i > 0; --i) {
      api.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, nullptr, nullptr);
    }
    return status;
  };
  EXPECT_EQ(SweepFaults(stub, body, {.only = {Function::kFlush}}).Summary(), "sweep: 1 run: 2 leaked");
}

// For bodies that act differently in the run with no fault.
class UnsteadySweepTest : public StubTest {
 protected:
  ~UnsteadySweepTest() override { munmap(runs_, sizeof(int)); }

  bool IsFirstRun() { return ++*runs_ == 1; }

 private:
  int* runs_ = static_cast<int*>(mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

TEST_F(UnsteadySweepTest, AFaultThatIsNeverReachedDoesNotPass) {
  const SweepReport report = SweepFaults(stub, [&](Backend& api) { return IsFirstRun() ? api.Flush(queue) : 0; });
  EXPECT_FALSE(report.passed());
  EXPECT_THAT(report.unreached, ElementsAre(ParseFault("clFlush@1=CL_OUT_OF_RESOURCES")));
}

TEST_F(UnsteadySweepTest, ACrashBeforeTheFaultIsNamed) {
  const SweepReport report = SweepFaults(stub, [&](Backend& api) {
    if (!IsFirstRun()) _exit(5);
    return api.Flush(queue);
  });
  ASSERT_EQ(report.findings.size(), 1U) << report;
  EXPECT_EQ(report.findings[0].message,
            "sweep: crashed: before clFlush@1=CL_OUT_OF_RESOURCES struck, it ended the process with status 5");
}

TEST_F(UnsteadySweepTest, ALoopThatPollsAnEventCountsAsOneCall) {
  cl_event event = stub.CreateUserEvent(context, nullptr);
  const SweepReport report = SweepFaults(stub, [&](Backend& api) {
    int busy_polls = IsFirstRun() ? 5 : 0;
    for (cl_int state = CL_QUEUED; state > CL_COMPLETE;) {
      if (busy_polls-- == 0) stub.SetUserEventStatus(event, CL_COMPLETE);
      if (api.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr) != 0) return false;
    }
    return busy_polls == -1;
  });
  EXPECT_EQ(report.Summary(), "sweep: 1 run: no finding");
}

TEST_F(SweepTest, ASweepThatWouldProveNothingOrNeverEndIsRefused) {
  const auto refusal = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  EXPECT_THAT([&] { SweepFaults(stub, [](Backend& /*api*/) {}); }, refusal("nothing to sweep"));
  EXPECT_THAT([&] { SweepFaults(stub, Body(CleanUp), {.only = {Function::kFinish}}); }, refusal("leaves out every"));
  EXPECT_THAT([&] { SweepFaults(stub, [](Backend& /*api*/) { throw Error("no file"); }); }, refusal("threw: no file"));
  const auto endless = [&](Backend& api) {
    for (size_t i = 0; i <= kMaxSweepRuns; ++i) api.Flush(queue);
  };
  EXPECT_THAT([&] { SweepFaults(stub, endless); }, refusal("at most 10000 runs"));
}

}  // namespace
}  // namespace cltape
