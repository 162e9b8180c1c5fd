// Turns the built-ins that take pointers into loads, stores and atomics, which the checks can see.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

void LowerBuiltIns(llvm::Function& function);

// From the end of a built-in's name, such as "add"; kOther if it is no arithmetic.
Operation OperationNamed(llvm::StringRef name, bool is_unsigned);

// For async_work_group_copy and its strided twin; 0 for any other call.
uint64_t AsyncCopyElementSize(const llvm::CallBase& call);

}  // namespace cltape::engine
