// What a debugger needs. The checks are the same with it as without: each variable that is kept in registers only gets
// a copy in memory, to be shown.
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>

#include "engine/compile/instrument/translator.h"

namespace cltape::engine {

// Room for the variable's value, or for its address.
llvm::AllocaInst* Translator::Declare(llvm::DILocalVariable* variable, const llvm::DILocation* scope, bool by_address) {
  llvm::AllocaInst*& room = shown_[{variable, scope->getInlinedAt()}];
  if (room != nullptr) return room;
  const uint64_t size = std::max<uint64_t>(kLargestValue, by_address ? 0 : variable->getSizeInBits().value_or(0) / 8);
  room = llvm::IRBuilder<>(setup_).CreateAlloca(llvm::ArrayType::get(b_.getInt8Ty(), size));
  room->setAlignment(llvm::Align(sizeof(uint64_t)));
  llvm::DIBuilder builder(*function_->getParent());
  builder.insertDeclare(room, variable,
                        by_address ? builder.createExpression(llvm::dwarf::DW_OP_deref) : builder.createExpression(),
                        scope, setup_->getIterator());
  return room;
}

void Translator::ShowVariables(llvm::Instruction& instruction) {
  for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
    const llvm::DIExpression* expression = record.getExpression();
    if (record.isKillLocation() || record.hasArgList() || expression->isComplex()) continue;
    llvm::Value* source = record.getVariableLocationOp(0);
    if (!values_.contains(source) && !isa<llvm::ConstantData>(source)) continue;
    const auto fragment = expression->getFragmentInfo();
    llvm::Value* room = Declare(record.getVariable(), record.getDebugLoc(), record.isDbgDeclare());
    b_.CreateAlignedStore(AsStored(Get(source)).value,
                          b_.CreatePtrAdd(room, b_.getInt64(fragment ? fragment->OffsetInBits / 8 : 0)),
                          llvm::Align(1));
  }
}

// To Clang they are static variables, but each thread has them elsewhere.
void Translator::ShowLocalVariables() {
  llvm::DISubprogram* scope = function_->getSubprogram();
  for (const llvm::GlobalVariable* global : kernel_.globals) {
    const llvm::DIGlobalVariable* known = DeclarationOf(*global);
    if (SpaceOf(global) != Space::kLocal || known == nullptr || scope == nullptr || &source_ != &kernel_.body) continue;
    llvm::DILocalVariable* variable =
        llvm::DIBuilder(*function_->getParent())
            .createAutoVariable(scope, known->getName(), known->getFile(), known->getLine(), known->getType());
    b_.CreateStore(AddressOf(values_[global]),
                   Declare(variable, llvm::DILocation::get(b_.getContext(), known->getLine(), 0, scope), true));
  }
}

void Translator::MarkLine() { b_.CreateLoad(word_, InContext(offsetof(Context, breaks)), true); }

// The debugger shows the line of the instruction after the trap.
void Translator::BreakIfAsked() {
  if (!kernel_.for_debugger) return;
  llvm::Value* asked = InContext(offsetof(Context, breaks));
  Unless(b_.CreateIsNull(b_.CreateLoad(word_, asked)), [&] {
    b_.CreateIntrinsic(llvm::Intrinsic::debugtrap, {});
    b_.CreateStore(b_.getInt64(0), asked);
  });
}

}  // namespace cltape::engine
