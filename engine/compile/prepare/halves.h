// The built-ins of cl_khr_fp16, which libclc lacks: they compute in float, and round the result.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// From floats or doubles, as the end of a built-in's name says: "_rtz", or else to the nearest.
llvm::Value* RoundToHalf(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::StringRef name);

void WidenHalfBuiltIns(llvm::Function& function);

}  // namespace cltape::engine
