// cltape for GoogleTest: all of <cltape/cltape.h>, and matchers. Link cltape::testkit.
//
//   EXPECT_THAT(api.Finish(queue), cltape::IsSuccess());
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
#include "cltape/tape_fixture.h"
// IWYU pragma: end_exports
