// The built-ins that only compute come from libclc.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Gives each one that the module calls its body. Throws Unsupported if libclc has none.
void LinkBuiltIns(llvm::Module& module);

}  // namespace cltape::engine
