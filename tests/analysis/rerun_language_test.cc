// A trace that asks for OpenCL C 2.0, on a device of OpenCL 3.0 that refuses it.
#include <gmock/gmock.h>

#include "analysis/rerun/rerun.h"
#include "cltape/layer.h"
#include "cltape/real_backend.h"
#include "cltape/trace_reader.h"

namespace cltape::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class RefusesBuilds : public Layer {
 public:
  RefusesBuilds(Backend& next, std::string option) : Layer(next), option_(std::move(option)) {}

  void Handle(Call& call) override {
    const bool builds = call.function() == Function::kBuildProgram;
    if (builds && std::string_view(call.Get<const char*>(Role::kOptions)).find(option_) != std::string_view::npos) {
      return call.Fail(CL_BUILD_PROGRAM_FAILURE);
    }
    Invoke(next(), call);
  }

 private:
  std::string option_;
};

RerunReport RerunWhereThisIsRefused(const std::string& option) {
  RealBackend real;
  RefusesBuilds device(real, option);
  return Rerun(TraceReader(CLTAPE_SOURCE "/examples/equalize/theirs.cltape"), {device, real, DevicesOf(real).at(0)});
}

TEST(RerunLanguage, ARefusedVersionTwoIsBuiltAsThreeWithARemark) {
  const RerunReport report = RerunWhereThisIsRefused("-cl-std=CL2.0");
  EXPECT_THAT(report.failures, ElementsAre());
  EXPECT_EQ(report.launches, 3U);
  EXPECT_THAT(report.remarks, Contains(HasSubstr("built as 3.0")));
}

TEST(RerunLanguage, ABuildThatFailsEitherWayStopsWithTheRecordedOptions) {
  const RerunReport report = RerunWhereThisIsRefused("-cl-std");
  EXPECT_THAT(report.failures, ElementsAre(HasSubstr("-cl-std=CL2.0")));
  EXPECT_THAT(report.remarks, ElementsAre());
}

}  // namespace
}  // namespace cltape::test
