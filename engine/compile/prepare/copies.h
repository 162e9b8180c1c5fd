// Makes loads and stores of what Clang copies in one piece.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Gives each struct that is passed by value a variable of its own.
void CopyStructParameters(llvm::Function& function);

// Turns each memcpy and memset into loads and stores: of fields and of padding, where Clang tells them.
void ExpandCopies(llvm::Function& function);

}  // namespace cltape::engine
