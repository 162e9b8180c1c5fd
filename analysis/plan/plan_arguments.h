// Makes a recorded call fit for another run: one device, no callbacks, and lengths that agree with their lists.
#pragma once

#include "analysis/plan/plan.h"

namespace cltape::plan {

// Leaves host pointers for the caller to give memory to. Throws as Plan::Next() does.
Call Portable(const CallRecord& recorded);

// From the properties that a queue is made with, as flags or as a list.
cl_command_queue_properties QueueFlagsIn(const Value& properties);

}  // namespace cltape::plan
