// Makes the mathematical built-ins on floats err as far as OpenCL C lets them, each way as the launch's seed says.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

void MakeInexact(llvm::Function& function, bool exact_sqrt);

}  // namespace cltape::engine
