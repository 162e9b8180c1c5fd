// GoogleTest fixtures that give each test a simulator of its own, and fail it for a hazard or a leak.
//
//   using Blur = cltape::SimulatorTest;
//   TEST_F(Blur, KeepsAFlatImage) { EXPECT_EQ(RunBlur(api(), kFlat), kFlat); }
//
// If the test links cltape::opencl, plain clFoo() calls and opencl.hpp reach the simulator too. See docs/fixtures.md.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "cltape/internal/suite_hooks.h"
#include "cltape/leak_checker.h"
#include "cltape/simulator.h"

namespace cltape {

// The constructor and the destructor do all the work. So a derived fixture may have its own SetUp() and TearDown(), and
// members that hold OpenCL objects. A test that makes no OpenCL call fails, unless it is skipped.
class SimulatorTest : public testing::Test {
 public:
  // For the code under test. A static may keep the reference: it never dangles, and leads to the test that is running.
  static Backend& api();

  // For DefineKernel(), and for a test that expects hazards and clears them. A launch that nobody waited for runs as
  // the test ends, so its kernel must not refer to the test's variables.
  Simulator& simulator();

  // For a test that expects leaks and clears them.
  LeakChecker& leak_checker();

 protected:
  // These throw what Simulator's do. The first has the profile "portable".
  SimulatorTest();
  explicit SimulatorTest(const DeviceProfile& device, const SimulatorOptions& options = {});
  ~SimulatorTest() override;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Runs each test once for each profile: a built-in one, or a file with the output of clinfo.
//
//   using BlurOnGpus = cltape::SimulatorTestWithProfile;
//   TEST_P(BlurOnGpus, KeepsAFlatImage) { ... }
//   INSTANTIATE_TEST_SUITE_P(All, BlurOnGpus, cltape::AllProfiles(), cltape::ProfileName);
//   INSTANTIATE_TEST_SUITE_P(Arm, BlurOnGpus, testing::Values("mali-g610"), cltape::ProfileName);
class SimulatorTestWithProfile : public SimulatorTest, public testing::WithParamInterface<std::string> {
 protected:
  explicit SimulatorTestWithProfile(const SimulatorOptions& options = {});
};

// The names of the built-in profiles.
decltype(testing::ValuesIn(DeviceProfile::Names())) AllProfiles();

// Ends a test's name with "mali_g610", in place of a number.
std::string ProfileName(const testing::TestParamInfo<std::string>& profile);

}  // namespace cltape
