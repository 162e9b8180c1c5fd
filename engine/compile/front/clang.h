// Clang, for one translation unit.
#pragma once

#include <memory>

#include "engine/compile/ir.h"

namespace cltape::engine {

// Null if it has an error. It adds to the reply's log and passages.
std::unique_ptr<llvm::Module> RunClang(const Unit& unit, const std::string& name, uint32_t address_bits,
                                       llvm::LLVMContext& context, BuildReply& reply);

}  // namespace cltape::engine
