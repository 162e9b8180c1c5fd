// Lets a work-item stop at a barrier and go on later, with no stack of its own.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

bool HasBarriers(llvm::Function& body);

// Makes the Entry, which runs `body` for each work-item. Returns the size of the frame that each needs.
uint64_t MakeEntry(llvm::Function& body, bool for_debugger);

}  // namespace cltape::engine
