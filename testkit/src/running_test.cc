#include "running_test.h"

#include <gtest/gtest.h>

#include <exception>

#include "cltape/error.h"

namespace cltape::testkit {
namespace {

const testing::TestInfo& RunningTest() {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) throw Error("cltape's fixtures work only in a running test");
  return *test;
}

}  // namespace

std::string TestName() { return std::string(RunningTest().test_suite_name()) + '.' + RunningTest().name(); }
std::string TestFile() { return RunningTest().file(); }

void FailTest(const std::string& message) {
  ADD_FAILURE_AT(RunningTest().file(), RunningTest().line()) << "cltape: " << message;
}

void FailTestFatally(const std::string& message) {
  GTEST_FAIL_AT(RunningTest().file(), RunningTest().line()) << "cltape: " << message;
}

bool TestWasCutShort() {
  // GoogleTest hears of an exception from a derived fixture's constructor only after the base is destroyed.
  return std::uncaught_exceptions() > 0 || testing::Test::HasFatalFailure() || testing::Test::IsSkipped();
}

}  // namespace cltape::testkit
