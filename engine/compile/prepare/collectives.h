// The functions of sub-groups and work-groups. All come down to the few kinds of Collective, which the runtime does.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

void LowerCollectives(llvm::Function& function, uint32_t sub_group_size);

}  // namespace cltape::engine
