// Makes the RowEntry of a kernel: its tentative body, for all work-items of a row at once. It has no masks. Wherever
// they would take different ways, it gives up.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Takes the place of `body`, which must be optimized. Null if no row could come to its end, or if the build would be
// slow.
llvm::Function* MakeRowEntry(llvm::Function& body, const KernelFacts& facts);

}  // namespace cltape::engine
