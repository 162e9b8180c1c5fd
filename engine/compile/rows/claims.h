// What a row does before it accesses memory that can have races.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

struct Claim {
  llvm::Value* context;
  llvm::Value* first_item;
  llvm::Value* object;
  uint32_t site_number;
  const Site& site;
  uint32_t granule;
};

// Both give 0 if the row must give up.

// For bytes that follow each other from `offset` on. The usual case is in line.
llvm::Value* ClaimRow(llvm::IRBuilder<>& builder, const Claim& claim, llvm::Value* offset);

llvm::Value* ClaimEach(llvm::IRBuilder<>& builder, const Claim& claim, llvm::Value* offsets);

}  // namespace cltape::engine
