// Turns SPIR-V into IR like Clang's, with Khronos's translator.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

// Null if the translator refuses it, and says why in the log.
std::unique_ptr<llvm::Module> ReadSpirv(const Unit& unit, const std::string& name, llvm::LLVMContext& context,
                                        BuildReply& reply);

}  // namespace cltape::engine
