// The functions of sub-groups and work-groups. All come down to the few kinds of Collective, which the runtime does.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

void LowerCollectives(llvm::Function& function, const KernelRequest& request);

// kNone for any other call.
Collective CollectiveOf(const llvm::CallInst& call);

// For the kernel's body, once all its collectives are in it. A GPU's work-items take each turn of a loop together, and
// its sub-groups take turns. So they meet at the end of each turn where that can show:
// - only some of them may call a shuffle or a non-uniform function;
// - they may race in local memory, which is still reported, but code that counts on lockstep gets the GPU's results;
// - they may wait for an atomic of another sub-group.
void AddMeetings(llvm::Function& body);

}  // namespace cltape::engine
