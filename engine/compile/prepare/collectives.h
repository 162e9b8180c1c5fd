// The functions of sub-groups and work-groups. All come down to the few kinds of Collective, which the runtime does.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

void LowerCollectives(llvm::Function& function, uint32_t sub_group_size);

// kNone for any other call.
Collective CollectiveOf(const llvm::CallInst& call);

// For the kernel's body, once all its collectives are in it. A GPU's work-items take each turn of a loop together,
// which shows where only some of them call a shuffle or a non-uniform function. It also shows where they race in local
// memory: that is still reported, but code that counts on lockstep gets the GPU's results.
void AddMeetings(llvm::Function& body);

}  // namespace cltape::engine
