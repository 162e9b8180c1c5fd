// cltape for GoogleTest: all of <cltape/cltape.h>, and matchers. Link cltape::testkit.
//
//   EXPECT_THAT(api.Finish(queue), cltape::IsSuccess());
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

// IWYU pragma: begin_exports
#include "cltape/cltape.h"
#include "cltape/status_matchers.h"
// IWYU pragma: end_exports
