// Counts, for coverage, how often each block runs and each branch goes each way.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Before any pass has changed the code.
void AddCounters(llvm::Module& module, BuildReply& reply);

}  // namespace cltape::engine
