// Private variables: when they are undefined, and which of them can be kept in registers.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Lists the function's variables, and marks where the life of each begins.
void MarkVariables(llvm::Function& function, std::vector<Variable>& privates);

// Makes plain values of those that no access can overrun. LLVM would take an undefined value for whatever suits it, so
// each starts out with a marker's.
void PromoteVariables(llvm::Function& function);

}  // namespace cltape::engine
