// A GoogleTest fixture that gives each test a trace of its own. CLTAPE_MODE=record runs the test on a device and writes
// the trace; otherwise the test is replayed with no driver, and fails for a mismatch. It fails for a leak in both.
//
//   using Blur = cltape::TapeTest;
//   TEST_F(Blur, KeepsAFlatImage) { EXPECT_EQ(RunBlur(api(), kFlat), kFlat); }  // traces/Blur.KeepsAFlatImage.cltape
//
// If the test links cltape::opencl, plain clFoo() calls and opencl.hpp are served too. See docs/fixtures.md.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cltape/internal/suite_hooks.h"
#include "cltape/leak_checker.h"
#include "cltape/replayer.h"

namespace cltape {

struct TapeOptions {
  // What to leave unchecked, as in ReplayOptions.
  std::vector<std::string> ignore = {};

  // Where the traces are. A relative path starts at the folder of the test's source file. CLTAPE_TRACE_DIR overrides
  // it.
  std::string trace_dir = "traces";

  // As in RecordOptions.
  bool from_source = false;

  // Opens what to record on. By default that is a RealBackend, with the driver of CLTAPE_DRIVER if it is set.
  std::function<std::unique_ptr<Backend>()> open_backend = {};

  // With kRerun, a replay accepts edited kernels if they give the recorded results on the simulator. A float may then
  // differ by `ulp` units in the last place, or by `tolerance` times its recorded value or 1, whichever is larger.
  ChangedKernels changed_kernels = ChangedKernels::kFail;
  uint64_t ulp = 0;
  double tolerance = 0;
};

// The constructor and the destructor do all the work. So a derived fixture may have its own SetUp() and TearDown(), and
// members that hold OpenCL objects. A test that makes no OpenCL call fails, unless it is skipped.
//
// A recording replaces the trace only if the test passed, and only if it differs.
class TapeTest : public testing::Test {
 public:
  // For the code under test. A static may keep the reference: it never dangles, and leads to the test that is running.
  static Backend& api();

  // For a test that expects leaks and clears them.
  LeakChecker& leak_checker();

  bool recording() const;
  const std::string& trace_path() const;

 protected:
  // These throw Error for a bad rule, a bad CLTAPE_MODE, or a folder that can't be located.
  TapeTest();
  explicit TapeTest(const TapeOptions& options);
  ~TapeTest() override;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
