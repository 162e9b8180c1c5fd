#include "cltape/survives_faults.h"

#include <gmock/gmock.h>

#include "cltape/raii.h"
#include "cltape/simulator.h"
#include "cltape/stub_backend.h"
#include "cltape/version_limit.h"

namespace cltape {
namespace {

using testing::AllOf;
using testing::HasSubstr;

MATCHER_P(FailsSaying, message, "") { return !arg && testing::Value(arg.message(), message); }

void MakeAQueue(Backend& api) { Queue(Context(api)).Finish(); }

TEST(SurvivesFaultsTest, EachOfATestsSweepsHasItsOwnVerdict) {
  StubBackend stub;
  ASSERT_TRUE(SurvivesFaults(stub, MakeAQueue));
  const auto careless = [](Backend& api) { api.Finish(Queue(Context(api)).handle()); };
  EXPECT_THAT(SurvivesFaults(stub, careless),
              FailsSaying(AllOf(HasSubstr("sweep: swallowed: when call"), HasSubstr("clFinish(queue#1)"))));
  EXPECT_TRUE(SurvivesFaults(stub, careless, {.skip = {Function::kFinish}}));
}

TEST(SurvivesFaultsTest, ASweepThatCannotRunFails) {
  StubBackend stub;
  EXPECT_THAT(SurvivesFaults(stub, [](Backend& /*api*/) {}), FailsSaying(HasSubstr("nothing to sweep")));
}

TEST(SurvivesFaultsTest, AnExpectationInTheBodyCounts) {
  StubBackend stub;
  const auto body = [](Backend& api) {
    const cl_int status = api.Finish(Queue(Context(api)).handle());
    EXPECT_EQ(status, CL_SUCCESS) << "in the body";
    return status;
  };
  EXPECT_THAT(SurvivesFaults(stub, body), FailsSaying(AllOf(HasSubstr("in the body"), HasSubstr("1 failed-check"))));
}

TEST(SurvivesFaultsTest, AHazardOnAnErrorPathCountsAlsoBeneathALayer) {
  Simulator device;
  const auto body = [](Backend& api) {
    const Context context(api);
    const Queue queue(context);
    const Buffer<int> buffer(context, 1);
    const int one = 1;
    const cl_int status = api.EnqueueFillBuffer(queue.handle(), buffer.handle(), &one, 4, 0, 4, 0, nullptr, nullptr);
    void* mapped = status == CL_SUCCESS ? nullptr
                                        : api.EnqueueMapBuffer(queue.handle(), buffer.handle(), CL_TRUE, CL_MAP_WRITE,
                                                               0, 4, 0, nullptr, nullptr, nullptr);
    const bool read = queue.Read(buffer).size() == 1;
    if (mapped != nullptr) api.EnqueueUnmapMemObject(queue.handle(), buffer.handle(), mapped, 0, nullptr, nullptr);
    return read && status == CL_SUCCESS;
  };
  EXPECT_THAT(SurvivesFaults(device, body), FailsSaying(AllOf(HasSubstr("hazard: "), HasSubstr("1 failed-check"))));
  VersionLimit old_device(device, "1.2");
  EXPECT_THAT(SurvivesFaults(old_device, body, {.only = {Function::kEnqueueFillBuffer}}),
              FailsSaying(HasSubstr("hazard: ")));
}

}  // namespace
}  // namespace cltape
