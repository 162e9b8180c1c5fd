#include "cltape/status_matchers.h"

#include <ostream>

#include "cltape/enums.h"

namespace cltape {
namespace {

class StatusMatcher {
 public:
  using is_gtest_matcher = void;

  explicit StatusMatcher(cl_int expected) : expected_(expected) {}

  bool MatchAndExplain(cl_int status, std::ostream* explanation) const {
    if (explanation != nullptr) *explanation << "which is " << StatusName(status);
    return status == expected_;
  }
  void DescribeTo(std::ostream* out) const { *out << "is " << StatusName(expected_); }
  void DescribeNegationTo(std::ostream* out) const { *out << "isn't " << StatusName(expected_); }

 private:
  cl_int expected_;
};

}  // namespace

testing::Matcher<cl_int> IsStatus(cl_int expected) { return StatusMatcher(expected); }

testing::Matcher<cl_int> IsSuccess() { return IsStatus(CL_SUCCESS); }

}  // namespace cltape
