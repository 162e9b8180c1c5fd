// The built-ins of cl_khr_fp16, which libclc lacks: they compute in float, and round the result.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

void WidenHalfBuiltIns(llvm::Function& function);

}  // namespace cltape::engine
