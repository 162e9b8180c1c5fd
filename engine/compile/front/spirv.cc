#include "engine/compile/front/spirv.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/SourceMgr.h>

#include "engine/compile/scratch_file.h"

namespace cltape::engine {
namespace {

// A program of its own, since it is built on an older LLVM.
std::unique_ptr<llvm::Module> RunTranslator(const std::string& spirv, llvm::LLVMContext& context, std::string& log) {
  if (!llvm::sys::fs::can_execute(CLTAPE_SPIRV_TRANSLATOR)) {
    log += "error: the translator " CLTAPE_SPIRV_TRANSLATOR
           " is missing. Install it (on Debian: apt install llvm-spirv-15)\n";
    return nullptr;
  }
  const ScratchFile input;
  const ScratchFile output;
  const ScratchFile errors;
  std::error_code error;
  llvm::raw_fd_ostream(input.path, error) << spirv;
  if (llvm::sys::ExecuteAndWait(CLTAPE_SPIRV_TRANSLATOR,
                                {"llvm-spirv", "-r", "--spirv-target-env=CL2.0", "-o", output.path, input.path}, {},
                                {llvm::StringRef(), errors.path, errors.path}) != 0) {
    log +=
        "error: the translator does not take this SPIR-V: " + llvm::StringRef(errors.Read()).split('\n').first.str() +
        '\n';
    return nullptr;
  }
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(output.path, fault, context);
  if (!module) log += "error: the translator's code can't be read: " + fault.getMessage().str() + '\n';
  return module;
}

void ForEachField(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::Value* pointer, llvm::Align alignment,
                  llvm::function_ref<void(unsigned, llvm::Value*, llvm::Align)> visit) {
  const llvm::DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  auto* record = dyn_cast<llvm::StructType>(type);
  for (unsigned i = 0; i < (record != nullptr ? record->getNumElements() : type->getArrayNumElements()); ++i) {
    const uint64_t offset = record != nullptr ? layout.getStructLayout(record)->getElementOffset(i)
                                              : i * layout.getTypeAllocSize(type->getArrayElementType());
    visit(i, builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, offset),
          llvm::commonAlignment(alignment, offset));
  }
}

// Takes the outermost level of each apart. False if there was none.
bool SplitAggregates(llvm::Function& function) {
  bool split = false;
  for (llvm::Instruction* whole : AllOf<llvm::Instruction>(function)) {
    llvm::IRBuilder<> builder(whole);
    auto* store = dyn_cast<llvm::StoreInst>(whole);
    auto* load = dyn_cast<llvm::LoadInst>(whole);
    auto* field = dyn_cast<llvm::ExtractValueInst>(whole);
    if (store != nullptr && store->getValueOperand()->getType()->isAggregateType()) {
      ForEachField(builder, store->getValueOperand()->getType(), store->getPointerOperand(), store->getAlign(),
                   [&](unsigned i, llvm::Value* place, llvm::Align alignment) {
                     builder.CreateAlignedStore(builder.CreateExtractValue(store->getValueOperand(), i), place,
                                                alignment);
                   });
    } else if (load != nullptr && load->getType()->isAggregateType()) {
      llvm::Value* value = llvm::PoisonValue::get(load->getType());
      ForEachField(builder, load->getType(), load->getPointerOperand(), load->getAlign(),
                   [&](unsigned i, llvm::Value* place, llvm::Align alignment) {
                     llvm::Type* type = llvm::ExtractValueInst::getIndexedType(load->getType(), i);
                     value = builder.CreateInsertValue(value, builder.CreateAlignedLoad(type, place, alignment), i);
                   });
      load->replaceAllUsesWith(value);
    } else if (llvm::Value* known = field != nullptr
                                        ? llvm::FindInsertedValue(field->getAggregateOperand(), field->getIndices())
                                        : nullptr) {
      field->replaceAllUsesWith(known);
    } else if (!isa<llvm::InsertValueInst>(whole) || !whole->use_empty()) {
      continue;
    }
    whole->eraseFromParent();
    split = true;
  }
  return split;
}

void NameArguments(llvm::Function& function) {
  llvm::SmallVector<llvm::Metadata*> names;
  for (const llvm::Argument& argument : function.args())
    names.push_back(llvm::MDString::get(function.getContext(), argument.getName()));
  function.setMetadata("kernel_arg_name", llvm::MDNode::get(function.getContext(), names));
}

// Where the module names no lines, a listing of its instructions stands in for the source.
void AddListing(llvm::Module& module, const std::string& name, BuildReply& reply) {
  llvm::DIBuilder debug(module);
  llvm::DIFile* file = debug.createFile(name, ".");
  debug.createCompileUnit(llvm::dwarf::DW_LANG_OpenCL, file, "", false, "", 0);
  if (module.getModuleFlag("Debug Info Version") == nullptr)
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  Passage& listing = reply.passages.emplace_back(Passage{name});
  llvm::raw_string_ostream text(listing.text);
  llvm::ModuleSlotTracker numbers(&module);
  unsigned line = 0;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.getSubprogram() != nullptr) continue;
    text << listing.functions.emplace_back(function.getName()) << ":\n";
    ++line;
    function.setSubprogram(debug.createFunction(file, function.getName(), "", file, line,
                                                debug.createSubroutineType(debug.getOrCreateTypeArray({})), line,
                                                llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      instruction.print(text, numbers);
      text << '\n';
      instruction.setDebugLoc(llvm::DILocation::get(module.getContext(), line + 1, 1, function.getSubprogram()));
      line += isa<llvm::SwitchInst>(instruction) ? cast<llvm::SwitchInst>(instruction).getNumCases() + 2 : 1;
    }
  }
  if (listing.text.empty()) reply.passages.pop_back();
  debug.finalize();
}

}  // namespace

std::unique_ptr<llvm::Module> ReadSpirv(const Unit& unit, const std::string& name, llvm::LLVMContext& context,
                                        BuildReply& reply) {
  std::unique_ptr<llvm::Module> module = RunTranslator(unit.source, context, reply.log);
  if (!module) return nullptr;
  AddListing(*module, name, reply);
  for (llvm::Function& function : *module) {
    NameArguments(function);
    for (bool split = true; split;) split = SplitAggregates(function);
  }
  return module;
}

}  // namespace cltape::engine
