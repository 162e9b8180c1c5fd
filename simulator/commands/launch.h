// A launch apart from its enqueue, for a command buffer.
#pragma once

#include "simulator/objects/kernel.h"
#include "simulator/objects/queue.h"

namespace cltape::sim {

// With the kernel's present arguments, and the call's work sizes.
Work LaunchWork(Request& request, const Queue& queue, const std::shared_ptr<Kernel>& kernel);

}  // namespace cltape::sim
