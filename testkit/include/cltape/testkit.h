// cltape for GoogleTest: all of <cltape/cltape.h>, the fixtures, the mock and the sweep. Link cltape::testkit, and see
// docs/testing.md.
//
//   using Blur = cltape::SimulatorTest;
//   TEST_F(Blur, KeepsAFlatImage) { EXPECT_EQ(RunBlur(api(), kFlat), kFlat); }
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

// IWYU pragma: begin_exports
#include "cltape/cltape.h"
#include "cltape/mock_actions.h"
#include "cltape/mock_backend.h"
#include "cltape/mock_matchers.h"
#include "cltape/simulator_fixture.h"
#include "cltape/status_matchers.h"
#include "cltape/survives_faults.h"
#include "cltape/tape_fixture.h"
// IWYU pragma: end_exports
