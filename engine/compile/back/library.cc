#include "engine/compile/back/library.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include "engine/compile/front/clang.h"
#include "engine/compile/overload.h"

namespace cltape::engine {
namespace {

constexpr llvm::StringLiteral kScalars =
#include "back/scalars.cl.inc"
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

std::unique_ptr<llvm::Module> CompileScalars(llvm::LLVMContext& context) {
  BuildReply reply;
  std::unique_ptr<llvm::Module> scalars =
      RunClang({.source = kScalars.str(), .flags = {"-cl-std=CL1.2"}}, UnnamedFile(0), context, reply);
  if (!scalars) throw std::runtime_error(reply.log);
  llvm::StripDebugInfo(*scalars);
  for (llvm::Function& function : *scalars) {
    function.setCallingConv(llvm::CallingConv::C);
    for (llvm::CallInst* call : AllOf<llvm::CallInst>(function)) call->setCallingConv(llvm::CallingConv::C);
  }
  return scalars;
}

void DefineByLane(llvm::Function& function, const Overload& scalar) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::Type* type = function.getReturnType();
  llvm::Value* result = llvm::PoisonValue::get(type);
  for (unsigned lane = 0; lane < LanesOf(type); ++lane) {
    llvm::SmallVector<llvm::Value*> arguments;
    for (llvm::Value& argument : function.args())
      arguments.push_back(argument.getType()->isVectorTy() ? builder.CreateExtractElement(&argument, lane) : &argument);
    llvm::Value* one = scalar.Call(builder, type->getScalarType(), arguments);
    result = type->isVectorTy() ? builder.CreateInsertElement(result, one, lane) : one;
  }
  builder.CreateRet(result);
}

void LinkScalars(llvm::Module& module) {
  std::unique_ptr<llvm::Module> scalars;
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    std::optional<Overload> own = function->isDeclaration() ? Overload::Of(*function) : std::nullopt;
    if (!own) continue;
    own->name.insert(0, "own_");
    if (!kScalars.contains(own->name + '(')) continue;
    if (!scalars) scalars = CompileScalars(module.getContext());
    for (Overload::Parameter& parameter : own->parameters) parameter.lanes = 1;
    if (scalars->getFunction(own->Mangled()) != nullptr) DefineByLane(*function, *own);
  }
  if (scalars) Link(module, std::move(scalars));
}

// libclc indexes its tables with numbers of any size, since a GPU's conversions saturate.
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
    if (!earlier.contains(&function) && !function.getName().contains("convert_")) SaturateConversions(function);
  }
  // It would flush them.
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
  LinkScalars(module);
  if (FirstMissing(module) != nullptr) LinkLibclc(module);
  if (const llvm::Function* missing = FirstMissing(module))
    throw Unsupported("the built-in " + PlainName(*missing).str());
}

}  // namespace cltape::engine
