#include "engine/compile/back/library.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include "engine/compile/front/clang.h"
#include "engine/compile/overload.h"

namespace cltape::engine {
namespace {

constexpr llvm::StringLiteral kCorrections =
#include "back/corrections.cl.inc"
    ;
constexpr llvm::StringLiteral kExtensions =
#include "back/extensions.cl.inc"
    ;

// What is left without an underscore is the C library's.
const llvm::Function* FirstMissing(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && function.getName().starts_with("_") && !function.use_empty()) return &function;
  }
  return nullptr;
}

void Link(llvm::Module& module, std::unique_ptr<llvm::Module> library) {
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw std::runtime_error("cannot link the built-ins");
}

std::unique_ptr<llvm::Module> CompileOwn(llvm::StringRef source, llvm::LLVMContext& context) {
  BuildReply reply;
  std::unique_ptr<llvm::Module> library =
      RunClang({.source = source.str(), .flags = {"-cl-std=CL1.2"}}, UnnamedFile(0), 64, context, reply);
  if (!library) throw std::runtime_error(reply.log);
  llvm::StripDebugInfo(*library);
  for (llvm::Function& function : *library) {
    function.setCallingConv(llvm::CallingConv::C);
    for (llvm::CallInst* call : AllOf<llvm::CallInst>(function)) call->setCallingConv(llvm::CallingConv::C);
  }
  return library;
}

void DefineAs(llvm::Function& function, const Overload& own, bool by_lane) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::Type* type = function.getReturnType();
  const llvm::SmallVector<llvm::Value*> given(llvm::make_pointer_range(function.args()));
  llvm::Value* result =
      by_lane ? static_cast<llvm::Value*>(llvm::PoisonValue::get(type)) : own.Call(builder, type, given);
  for (unsigned lane = 0; by_lane && lane < LanesOf(type); ++lane) {
    llvm::SmallVector<llvm::Value*> arguments;
    for (llvm::Value* argument : given)
      arguments.push_back(argument->getType()->isVectorTy() ? builder.CreateExtractElement(argument, lane) : argument);
    result = builder.CreateInsertElement(result, own.Call(builder, type->getScalarType(), arguments), lane);
  }
  builder.CreateRet(result);
}

// Defines each missing built-in that the source has a stand-in for.
void LinkOwn(llvm::Module& module, llvm::StringRef source) {
  std::unique_ptr<llvm::Module> library = CompileOwn(source, module.getContext());
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    std::optional<Overload> own = function->isDeclaration() ? Overload::Of(*function) : std::nullopt;
    if (!own) continue;
    own->name.insert(0, "own_");
    const bool by_lane = library->getFunction(own->Mangled()) == nullptr && function->getReturnType()->isVectorTy();
    for (Overload::Parameter& parameter : own->parameters) parameter.lanes = by_lane ? 1 : parameter.lanes;
    if (library->getFunction(own->Mangled()) != nullptr) DefineAs(*function, *own, by_lane);
  }
  Link(module, std::move(library));
}

// libclc indexes its tables with numbers of any size, and takes NaN to give 0, since a GPU's conversions saturate.
void SaturateConversions(llvm::Function& function) {
  for (llvm::CastInst* conversion : AllOf<llvm::CastInst>(function)) {
    if (!isa<llvm::FPToSIInst, llvm::FPToUIInst>(conversion)) continue;
    conversion->replaceAllUsesWith(llvm::IRBuilder<>(conversion)
                                       .CreateIntrinsic(conversion->getType(),
                                                        isa<llvm::FPToSIInst>(conversion) ? llvm::Intrinsic::fptosi_sat
                                                                                          : llvm::Intrinsic::fptoui_sat,
                                                        conversion->getOperand(0)));
    conversion->eraseFromParent();
  }
}

// Its build for nvptx64 passes values as SPIR does, and these functions have nothing of NVIDIA's.
void LinkLibclc(llvm::Module& module) {
  llvm::SmallPtrSet<const llvm::Function*, 16> earlier;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration()) earlier.insert(&function);
  }
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(CLTAPE_LIBCLC, error, module.getContext());
  if (!library) throw std::runtime_error("cannot read libclc's " CLTAPE_LIBCLC ": " + error.getMessage().str());
  Link(module, std::move(library));
  for (llvm::Function& function : module) {
    const bool may_wrap = function.getName().contains("convert_") && !function.getName().contains("_sat");
    if (!earlier.contains(&function) && !may_wrap) SaturateConversions(function);
    // With these flags, a result would depend on whether its work-item runs in a row.
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (isa<llvm::FPMathOperator>(instruction)) instruction.copyFastMathFlags(llvm::FastMathFlags());
    }
  }
  // Otherwise its functions take denormal inputs for 0.
  if (llvm::Function* denormals = module.getFunction("__clc_fp32_subnormals_supported")) {
    denormals->deleteBody();
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", denormals));
    builder.CreateRet(builder.getTrue());
  }
}

}  // namespace

void LinkBuiltIns(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
  const auto is_corrected = [](const llvm::Function& function) {
    return function.isDeclaration() && kCorrections.contains(("own_" + PlainName(function) + "(").str());
  };
  if (llvm::any_of(module, is_corrected)) LinkOwn(module, kCorrections);
  if (FirstMissing(module) != nullptr) LinkLibclc(module);
  if (FirstMissing(module) == nullptr) return;
  LinkOwn(module, kExtensions);
  LinkLibclc(module);
  if (const llvm::Function* missing = FirstMissing(module))
    throw Unsupported("the built-in " + PlainName(*missing).str());
}

}  // namespace cltape::engine
