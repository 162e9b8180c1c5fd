// What the host can ask about a kernel.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// `globals` are those that it uses.
KernelInfo DescribeKernel(const llvm::Function& kernel, const std::vector<llvm::GlobalVariable*>& globals);

}  // namespace cltape::engine
