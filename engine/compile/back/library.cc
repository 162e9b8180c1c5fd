#include "engine/compile/back/library.h"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace cltape::engine {
namespace {

const llvm::Function* FirstMissing(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() &&
        MarkerOf(function.user_back()) == Marker::kNone)
      return &function;
  }
  return nullptr;
}

}  // namespace

// Its build for nvptx64 passes values as SPIR does, and these functions have nothing of NVIDIA's.
void LinkBuiltIns(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
  if (FirstMissing(module) == nullptr) return;
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(CLTAPE_LIBCLC, error, module.getContext());
  if (!library) throw std::runtime_error("cannot read libclc's " CLTAPE_LIBCLC ": " + error.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw std::runtime_error("cannot link libclc");
  // It would flush them.
  if (llvm::Function* denormals = module.getFunction("__clc_fp32_subnormals_supported")) {
    denormals->deleteBody();
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", denormals));
    builder.CreateRet(builder.getTrue());
  }
  if (const llvm::Function* missing = FirstMissing(module))
    throw Unsupported("the built-in " + PlainName(*missing).str());
}

}  // namespace cltape::engine
