// Variables in global memory outlive a launch, and all kernels share them. So the runtime keeps them, and not a
// kernel's code.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Gives each a kProgramVariableNote, and also each constant that one of them points to.
std::vector<ProgramVariable> ListProgramVariables(llvm::Module& module);

}  // namespace cltape::engine
