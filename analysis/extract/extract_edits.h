// Frees recorded calls from what an extract leaves behind.
#pragma once

#include "cltape/records.h"

namespace cltape::extract {

// The new object gets its own copy of the host's bytes or none, and the host may read and write it.
void DetachFromHost(TracedCall& call, bool with_contents);

// A transfer also becomes blocking.
void DropEventsAndCallback(TracedCall& call);

}  // namespace cltape::extract
