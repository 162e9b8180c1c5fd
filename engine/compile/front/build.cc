#include "engine/compile/front/build.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

#include "engine/compile/front/clang.h"
#include "engine/compile/front/counters.h"
#include "engine/compile/front/program_variables.h"
#include "engine/compile/front/signature.h"
#include "engine/compile/front/spirv.h"
#include "language/spirv.h"

namespace cltape::engine {
namespace {

// Clang mangles the names of all built-ins but these.
bool MayBeBuiltIn(llvm::StringRef name) {
  return name == "printf" || name.starts_with("_Z") || name.starts_with("llvm.") ||
         (name.starts_with("__") && !name.starts_with(kBodyPrefix));
}

std::string ErrorAt(const llvm::Instruction& instruction, const llvm::Twine& what) {
  const Location at = instruction.getDebugLoc() ? LocationOf(*instruction.getDebugLoc()) : Location{UnnamedFile(0)};
  return (at.file + ":" + llvm::Twine(at.line) + ":" + llvm::Twine(at.column) + ": error: " + what + "\n").str();
}

// Empty if the kernel has all that it needs. `functions` come after their callees, unless there is a cycle.
std::string LinkError(const std::vector<llvm::Function*>& functions) {
  llvm::SmallPtrSet<const llvm::Function*, 16> earlier;
  for (llvm::Function* function : functions) {
    for (const llvm::CallInst* call : AllOf<llvm::CallInst>(*function)) {
      const auto* callee = dyn_cast<llvm::Function>(call->getCalledOperand());
      if (callee == nullptr) continue;
      llvm::StringRef name = PlainName(*callee);
      name.consume_front(kBodyPrefix);
      if (callee->getFunctionType() != call->getFunctionType())
        return ErrorAt(*call, "the link failed: '" + name + "' is defined with other parameters");
      if (callee->isDeclaration() && !MayBeBuiltIn(callee->getName()))
        return ErrorAt(*call, "the link failed: '" + name + "' is not defined");
      if (IsOwn(callee) && !earlier.contains(callee))
        return ErrorAt(*call, "'" + name + "' is recursive, which OpenCL C does not allow");
    }
    earlier.insert(function);
  }
  for (const llvm::GlobalVariable* global : GlobalsOf(functions)) {
    if (global->isDeclaration()) return ("error: the link failed: '" + global->getName() + "' is not defined\n").str();
  }
  return {};
}

std::unique_ptr<llvm::Module> LinkUnits(const BuildRequest& request, llvm::LLVMContext& context, BuildReply& reply) {
  std::unique_ptr<llvm::Module> whole;
  for (size_t i = 0; i < request.units.size(); ++i) {
    std::unique_ptr<llvm::Module> unit =
        IsSpirv(request.units[i].source)
            ? ReadSpirv(request.units[i], UnnamedFile(i), context, reply)
            : RunClang(request.units[i], UnnamedFile(i), request.address_bits, context, reply);
    if (!unit) return nullptr;
    if (unit->getDataLayout().getPointerSizeInBits() != request.address_bits) {
      reply.log +=
          "error: the module's addresses don't have the device's " + std::to_string(request.address_bits) + " bits\n";
      return nullptr;
    }
    for (llvm::Function& function : *unit) {
      // By C99 an `inline` function needs another definition elsewhere. No GPU's compiler asks for that.
      if (function.hasAvailableExternallyLinkage()) function.setLinkage(llvm::Function::WeakAnyLinkage);
    }
    if (!whole) {
      whole = std::move(unit);
    } else if (llvm::Linker::linkModules(*whole, std::move(unit))) {
      return nullptr;
    }
  }
  return whole;
}

// A block's literal holds the address of its code, but only an enqueue from the device would follow that: a call names
// the code itself. For such an enqueue Clang also adds a kernel, which the host must not see.
void DropAddressesOfBlocks(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.getName().contains("_block_invoke") || !function.hasAddressTaken()) continue;
    function.replaceUsesWithIf(llvm::Constant::getNullValue(function.getType()), [](const llvm::Use& use) {
      const auto* call = dyn_cast<llvm::CallInst>(use.getUser());
      return call == nullptr || !call->isCallee(&use);
    });
    if (function.use_empty()) function.eraseFromParent();
  }
}

}  // namespace

BuildReply Build(const BuildRequest& request) {
  BuildReply reply;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* text) {
        if (diagnostic->getSeverity() != llvm::DS_Error) return;
        llvm::raw_string_ostream log(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(log << "error: the link failed: ");
        diagnostic->print(printer);
        log << '\n';
      },
      &reply.log);
  const std::unique_ptr<llvm::Module> module = LinkUnits(request, context, reply);
  if (!module) return reply;
  DropAddressesOfBlocks(*module);
  for (const llvm::GlobalVariable& global : module->globals()) {
    const Variable variable = VariableOf(global);
    if (variable.space != Space::kConstant || variable.name.empty() || variable.size <= reply.largest_constant_size)
      continue;
    reply.largest_constant = variable.name;
    reply.largest_constant_size = variable.size;
  }
  for (llvm::Function& kernel : *module) {
    if (!request.executable || kernel.isDeclaration() || kernel.getCallingConv() != llvm::CallingConv::SPIR_KERNEL)
      continue;
    const std::vector<llvm::Function*> functions = CalleesFirst(kernel);
    if (const std::string error = LinkError(functions); !error.empty()) {
      reply.log += error;
      return reply;
    }
    reply.kernels.push_back(DescribeKernel(kernel, functions));
  }
  reply.built = true;
  if (!request.executable) return reply;
  reply.variables = ListProgramVariables(*module);
  if (request.coverage) AddCounters(*module, reply);
  llvm::raw_string_ostream bitcode(reply.bitcode);
  llvm::WriteBitcodeToFile(*module, bitcode);
  return reply;
}

}  // namespace cltape::engine
