// What the host can ask about a kernel.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// `functions` are those that it leads to, as CalleesFirst() gives them.
KernelInfo DescribeKernel(const llvm::Function& kernel, const std::vector<llvm::Function*>& functions);

}  // namespace cltape::engine
