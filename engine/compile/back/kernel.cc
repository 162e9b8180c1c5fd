#include "engine/compile/back/kernel.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include "engine/compile/back/barriers.h"
#include "engine/compile/back/host_code.h"
#include "engine/compile/back/library.h"
#include "engine/compile/instrument/translator.h"
#include "engine/compile/prepare/prepare.h"
#include "engine/compile/rows/row_entry.h"

namespace cltape::engine {
namespace {

// A fault of the compiler's own must not become a wrong result.
void Verify(const llvm::Module& module) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  bool broken_debug_info = false;
  if (llvm::verifyModule(module, &stream, &broken_debug_info)) throw std::runtime_error(faults);
}

// Only what the kernel calls is read.
std::unique_ptr<llvm::Module> ReadKernel(const KernelRequest& request, llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> module =
      llvm::cantFail(llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(request.bitcode, ""), context));
  for (std::vector<llvm::Function*> wanted = {module->getFunction(request.kernel)}; !wanted.empty();) {
    llvm::Function* function = wanted.back();
    wanted.pop_back();
    if (function == nullptr || !function->isMaterializable()) continue;
    llvm::cantFail(function->materialize());
    for (const llvm::CallInst* call : AllOf<llvm::CallInst>(*function)) wanted.push_back(call->getCalledFunction());
  }
  for (llvm::Function& function : *module) {
    if (function.isMaterializable()) function.deleteBody();
  }
  llvm::cantFail(module->materializeAll());
  return module;
}

void ExportConstants(llvm::Module& module, const std::vector<llvm::GlobalVariable*>& globals,
                     const KernelFacts& facts) {
  auto* pointer = llvm::PointerType::get(module.getContext(), static_cast<unsigned>(Space::kConstant));
  std::vector<llvm::Constant*> addresses;
  for (const auto [global, variable] : llvm::zip(globals, llvm::ArrayRef(facts.objects).take_back(globals.size()))) {
    if (variable.space != Space::kConstant || variable.in_program != 0) continue;
    global->setAlignment(std::max(global->getAlign().valueOrOne(), llvm::Align(variable.alignment)));
    global->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::None);
    addresses.push_back(global);
  }
  auto* type = llvm::ArrayType::get(pointer, addresses.size());
  module.insertGlobalVariable(new llvm::GlobalVariable(type, true, llvm::GlobalValue::ExternalLinkage,
                                                       llvm::ConstantArray::get(type, addresses), kConstantsSymbol));
}

void MakeInternal(llvm::Module& module, bool for_debugger) {
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (!object.isDeclaration()) object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::Function& function : module) {
    for (const char* of_another_target : {"target-features", "target-cpu", "frame-pointer"})
      function.removeFnAttr(of_another_target);
    if (function.isDeclaration()) continue;
    function.setDoesNotThrow();
    if (for_debugger) function.setUWTableKind(llvm::UWTableKind::Default);
  }
}

void PointDebuggerAtFiles(llvm::Module& module, const std::map<std::string, std::string>& paths) {
  llvm::DebugInfoFinder finder;
  finder.processModule(module);
  llvm::SmallPtrSet<llvm::DIFile*, 8> files;
  const auto add = [&](auto scopes) {
    for (const llvm::DIScope* scope : scopes) files.insert(scope->getFile());
  };
  add(finder.compile_units());
  add(finder.subprograms());
  add(finder.scopes());
  for (llvm::DIFile* file : files) {
    const auto path = file != nullptr ? paths.find(FileName(file->getFilename())) : paths.end();
    if (path != paths.end()) file->replaceOperandWith(0, llvm::MDString::get(module.getContext(), path->second));
  }
  // It would name the function by what Clang calls the kernel's body.
  for (llvm::DISubprogram* function : finder.subprograms()) function->replaceLinkageName(nullptr);
}

// Of the variables outside functions, only the constant ones are still there, and in no address space.
void DeclareConstants(llvm::Module& module, const std::vector<llvm::GlobalVariable*>& globals) {
  llvm::LLVMContext& context = module.getContext();
  std::vector<llvm::Metadata*> kept;
  for (llvm::GlobalVariable* global : globals) {
    llvm::DIGlobalVariable* variable = DeclarationOf(*global);
    global->eraseMetadata(llvm::LLVMContext::MD_dbg);
    if (variable == nullptr || SpaceOf(global) != Space::kConstant) continue;
    auto* declaration = llvm::DIGlobalVariableExpression::get(context, variable, llvm::DIExpression::get(context, {}));
    global->addDebugInfo(declaration);
    kept.push_back(declaration);
  }
  for (llvm::DICompileUnit* unit : module.debug_compile_units())
    unit->replaceGlobalVariables(llvm::MDTuple::get(context, std::exchange(kept, {})));
}

// An upper bound, since no function calls itself. Without the optimizer, each value may take a slot.
uint64_t StackSize(llvm::Module& module) {
  uint64_t size = 0;
  for (llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* variable = dyn_cast<llvm::AllocaInst>(&instruction);
      llvm::Type* type = variable != nullptr ? variable->getAllocatedType() : instruction.getType();
      if (type->isSized()) size += module.getDataLayout().getTypeAllocSize(type);
    }
  }
  return size;
}

}  // namespace

KernelReply CompileKernel(const KernelRequest& request) try {
  KernelReply reply;
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  const std::unique_ptr<llvm::Module> module = ReadKernel(request, context);
  llvm::Function& source = BodyOf(*module->getFunction(request.kernel));
  const std::vector<llvm::GlobalVariable*> globals = Prepare(source, request, reply.facts);
  const auto [body, tentative] = Instrument(source, globals, request.for_debugger, reply.facts);
  DeclareConstants(*module, globals);
  request.for_debugger ? PointDebuggerAtFiles(*module, request.paths) : void(llvm::StripDebugInfo(*module));

  HostCode host(*module, request.processor, !request.for_debugger);
  LinkBuiltIns(*module);
  MakeInternal(*module, request.for_debugger);
  ExportConstants(*module, globals, reply.facts);
  Verify(*module);
  // Fewer values are alive at a barrier once the body is optimized. With no barrier, more can be taken out of the loop
  // over the work-items if that comes first.
  const bool optimizes_body = HasBarriers(*body) && !request.for_debugger;
  body->setLinkage(llvm::Function::ExternalLinkage);
  if (tentative != nullptr) tentative->setLinkage(llvm::Function::ExternalLinkage);
  if (optimizes_body) host.Optimize();
  reply.facts.frame_size = MakeEntry(*body, request.for_debugger);
  if (!request.for_debugger) optimizes_body ? host.Tidy() : host.Optimize();
  if (llvm::Function* rows = tentative != nullptr ? MakeRowEntry(*tentative, reply.facts) : nullptr) host.Polish(*rows);
  Verify(*module);
  reply.facts.stack_size = StackSize(*module);
  reply.library = host.SharedLibrary();
  return reply;
} catch (const Unsupported& what) {
  return {.unsupported = what.what()};
}

}  // namespace cltape::engine
