// Makes a recorded call fit for another run: one device, no callbacks, and lengths that agree with their lists.
#pragma once

#include "analysis/plan/plan.h"

namespace cltape::plan {

// Leaves host pointers for the caller to give memory to. Throws as Plan::Next() does.
Call Portable(const CallRecord& recorded);

}  // namespace cltape::plan
