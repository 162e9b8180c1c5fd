// Brings a kernel into the form that gets the checks. No access of the source is removed or merged on the way.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Whether work-items wait for each other at this call.
bool IsBarrier(const llvm::CallBase& call);

// Afterwards only `body` itself has barriers. It lists the objects and the private variables in `facts`, and returns
// the variables outside functions in that order.
std::vector<llvm::GlobalVariable*> Prepare(llvm::Function& body, const KernelRequest& request, KernelFacts& facts);

}  // namespace cltape::engine
