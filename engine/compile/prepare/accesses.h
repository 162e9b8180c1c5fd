// Rewrites a function so that each of its loads and stores touches just the bytes that the source names.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// A bit for each lane of a vector that its users take. A scalar has one lane.
uint64_t UsedLanes(const llvm::Value* vector);

// That of the variable which it points into; null if that is not known.
llvm::Type* VariableTypeOf(const llvm::Value* pointer);

// Through a cast of a variable's address, Clang assumes only the alignment that it knows. Older compilers assume that
// of the type, as the specification lets them.
void RestoreAlignments(llvm::Function& function);

// Clang loads and stores a whole vector for one of its lanes, and four lanes for three.
void NarrowVectorAccesses(llvm::Function& function);

// Emits `body` for each index below `count`, which is an i64. The builder is left after the loop.
void EmitLoop(llvm::IRBuilder<>& builder, llvm::Value* count, llvm::function_ref<void(llvm::Value* index)> body);

}  // namespace cltape::engine
