// A fault sweep as a GoogleTest assertion.
//
//   TEST(Blur, CleansUpAfterAnyFailure) {
//     cltape::Simulator device;
//     EXPECT_TRUE(cltape::SurvivesFaults(device, [](cltape::Backend& api) { Blur(api, kImage); }));
//   }
#pragma once

#include <gtest/gtest.h>

#include "cltape/sweep.h"

namespace cltape {

namespace internal {
testing::AssertionResult SweepInNewProcess(ICL10& backend, const SweepBody& body, const SweepOptions& options);
}

// As SweepFaults(), and besides: a run fails for an EXPECT in the body, and for a hazard if `backend` is a simulator or
// a layer over one; and if the test links cltape::opencl, the body's plain clFoo() calls are swept too.
//
// The test starts again in a new process, as a death test does, so earlier tests may have used a driver. This one must
// not have, before the sweep.
template <typename Body>
[[nodiscard]] testing::AssertionResult SurvivesFaults(ICL10& backend, Body body, const SweepOptions& options = {}) {
  return internal::SweepInNewProcess(backend, internal::AsSweepBody(body), options);
}

}  // namespace cltape
