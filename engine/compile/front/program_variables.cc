#include "engine/compile/front/program_variables.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>

namespace cltape::engine {
namespace {

using GlobalList = llvm::SetVector<llvm::GlobalVariable*>;

void WriteInitial(llvm::Constant* value, uint64_t at, const llvm::DataLayout& layout, GlobalList& globals,
                  ProgramVariable& variable) {
  llvm::Type* type = value->getType();
  if (value->stripPointerCasts()->isNullValue() || isa<llvm::UndefValue>(value)) return;
  if (isa<llvm::ConstantInt, llvm::ConstantFP>(value) && !type->isVectorTy()) {
    const llvm::APInt bits = isa<llvm::ConstantInt>(value) ? cast<llvm::ConstantInt>(value)->getValue()
                                                           : cast<llvm::ConstantFP>(value)->getValue().bitcastToAPInt();
    variable.initial.resize(at + layout.getTypeStoreSize(type));
    std::memcpy(&variable.initial[at], bits.getRawData(), variable.initial.size() - at);
  } else if (type->isAggregateType() || type->isVectorTy()) {
    auto* record = dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; llvm::Constant* part = value->getAggregateElement(i); ++i) {
      const uint64_t offset = record != nullptr ? layout.getStructLayout(record)->getElementOffset(i)
                                                : i * layout.getTypeAllocSize(part->getType());
      WriteInitial(part, at + offset, layout, globals, variable);
    }
  } else {
    if (!type->isPointerTy()) value = cast<llvm::Constant>(value->getOperand(0));  // It is an address as an integer.
    llvm::APInt offset(layout.getIndexSizeInBits(0), 0);
    auto* target = value->getType()->isPointerTy()
                       ? dyn_cast<llvm::GlobalVariable>(value->stripAndAccumulateConstantOffsets(layout, offset, true))
                       : nullptr;
    if (target == nullptr) throw Unsupported("a program-scope variable whose first value is a made-up address");
    globals.insert(target);
    variable.pointers.push_back(
        {at, static_cast<uint64_t>(llvm::find(globals, target) - globals.begin()), offset.getSExtValue()});
  }
}

}  // namespace

std::vector<ProgramVariable> ListProgramVariables(llvm::Module& module) {
  GlobalList globals;
  for (llvm::GlobalVariable& global : module.globals()) {
    if (SpaceOf(&global) == Space::kGlobal && global.hasInitializer() && !global.getName().starts_with("llvm."))
      globals.insert(&global);
  }
  std::vector<ProgramVariable> variables;
  while (variables.size() < globals.size()) {
    llvm::GlobalVariable* global = globals[variables.size()];
    llvm::IRBuilder<> builder(module.getContext());
    global->setMetadata(
        kProgramVariableNote,
        llvm::MDNode::get(module.getContext(), llvm::ConstantAsMetadata::get(builder.getInt32(variables.size()))));
    ProgramVariable& variable = variables.emplace_back(VariableOf(*global));
    variable.declaration.alignment = global->getAlign().valueOrOne().value();
    WriteInitial(global->getInitializer(), 0, module.getDataLayout(), globals, variable);
  }
  return variables;
}

}  // namespace cltape::engine
