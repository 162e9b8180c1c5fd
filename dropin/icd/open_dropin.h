// For the small libraries that a loader opens. They can't link the drop-in: that name may stand for the loader by now.
#pragma once

#include "backends/real/dropin_hook.h"

namespace cltape::internal {

// The one beside this file. Says why if there is none.
[[gnu::visibility("hidden")]] const DropInHook* OpenDropIn();

}  // namespace cltape::internal
