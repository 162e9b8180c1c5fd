#include "engine/compile/prepare/prepare.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "engine/compile/prepare/accesses.h"
#include "engine/compile/prepare/built_ins.h"
#include "engine/compile/prepare/collectives.h"
#include "engine/compile/prepare/copies.h"
#include "engine/compile/prepare/halves.h"
#include "engine/compile/prepare/inexact.h"
#include "engine/compile/prepare/variables.h"

namespace cltape::engine {
namespace {

void ExpandConstantExpressions(llvm::Instruction* user) {
  auto* phi = dyn_cast<llvm::PHINode>(user);
  for (llvm::Use& use : user->operands()) {
    auto* constant = dyn_cast<llvm::ConstantExpr>(use.get());
    if (constant == nullptr) continue;
    llvm::Instruction* step = constant->getAsInstruction();
    step->insertBefore((phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user)->getIterator());
    step->setDebugLoc(user->getDebugLoc());
    phi != nullptr ? phi->setIncomingValueForBlock(phi->getIncomingBlock(use), step) : use.set(step);
    ExpandConstantExpressions(step);
  }
}

// What Clang promises of a correct program would let LLVM remove the faults that are sought.
void DropPromises(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    instruction.dropPoisonGeneratingAnnotations();
    if (isa<llvm::FPMathOperator>(instruction)) instruction.copyFastMathFlags(llvm::FastMathFlags());
    if (auto* load = dyn_cast<llvm::LoadInst>(&instruction)) load->setVolatile(false);
    if (auto* store = dyn_cast<llvm::StoreInst>(&instruction)) store->setVolatile(false);
    if (auto* call = dyn_cast<llvm::CallInst>(&instruction)) call->setAttributes({});
  }
  function.setAttributes({});
  function.addFnAttr(llvm::Attribute::NullPointerIsValid);
}

// An assignment to a variable that ends up in a register leaves no instruction to stop at.
void MarkLines(llvm::Function& function) {
  for (llvm::StoreInst* store : AllOf<llvm::StoreInst>(function)) {
    llvm::IRBuilder<> builder(store);
    if (store->getDebugLoc()) CallMarker(builder, Marker::kLine, builder.getVoidTy(), {});
  }
}

// SPIR gives each variable's place with its address space, which means nothing on the host.
void SimplifyDeclarations(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange()))
      record.setExpression(llvm::DIExpression::get(function.getContext(), {}));
  }
}

// To print a float, or to store it as a double, takes no denormal double.
bool ComputesWithDoubles(const llvm::Instruction& instruction) {
  const auto is_double = [](const llvm::Value* value) { return value->getType()->getScalarType()->isDoubleTy(); };
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  return !isa<llvm::StoreInst>(instruction) && (call == nullptr || BuiltInName(*call) != "printf") &&
         llvm::any_of(instruction.operands(), is_double);
}

std::vector<Variable> ArgumentsOf(llvm::Function& body) {
  std::vector<Variable> arguments;
  for (const llvm::Argument& argument : body.args()) {
    const llvm::StringRef name = ArgumentNote(argument, "kernel_arg_name");
    arguments.push_back(
        {name.empty() ? std::to_string(argument.getArgNo()) : name.str(),
         argument.getType()->isPointerTy() && !IsHandle(argument) ? SpaceOf(&argument) : Space::kPrivate});
  }
  for (llvm::Instruction& instruction : llvm::instructions(body)) {
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      const unsigned number = record.getVariable()->getArg();
      if (number == 0 || number > arguments.size()) continue;
      arguments[number - 1] = VariableOf(record.getVariable(), arguments[number - 1].space, 0);
    }
  }
  for (const llvm::Argument& argument : body.args()) {
    if (argument.hasByValAttr())
      arguments[argument.getArgNo()].size = body.getDataLayout().getTypeAllocSize(argument.getParamByValType());
  }
  return arguments;
}

// A function that is inlined loses its checks of private memory, and knows where its pointers come from. But some
// programs would grow a thousandfold.
class Inliner {
 public:
  void InlineInto(llvm::Function& caller) {
    constexpr uint64_t kTiny = 40;
    constexpr uint64_t kLargestGrowth = 6000;
    constexpr uint64_t kLargestCaller = 12'000;
    uint64_t size = caller.getInstructionCount();
    for (llvm::CallInst* call : AllOf<llvm::CallInst>(caller)) {
      llvm::Function* callee = call->getCalledFunction();
      const bool waits = IsBarrier(*call) || waiting_.contains(callee);
      if (waits) waiting_.insert(&caller);
      if (!IsOwn(callee)) continue;
      const auto [own_size, calls] = measures_.lookup(callee);
      const bool pays = own_size <= kTiny || callee->getSubprogram() == nullptr ||
                        (own_size * (calls - 1) <= kLargestGrowth && size + own_size <= kLargestCaller);
      if (!waits && !pays) continue;
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*call, info, false, nullptr, false);
      size += own_size;
    }
    PromoteVariables(caller);
    for (llvm::BasicBlock& block : llvm::make_early_inc_range(caller)) llvm::MergeBlockIntoPredecessor(&block);
    measures_[&caller] = {caller.getInstructionCount(), caller.getNumUses()};
  }

 private:
  llvm::SmallPtrSet<llvm::Function*, 8> waiting_;
  llvm::DenseMap<llvm::Function*, std::pair<uint64_t, uint64_t>> measures_;
};

}  // namespace

bool IsBarrier(const llvm::CallBase& call) {
  const llvm::StringRef name = BuiltInName(call);
  return name == "barrier" || name == "work_group_barrier" || name == "wait_group_events" ||
         MarkerOf(&call) == Marker::kCollective;
}

std::vector<llvm::GlobalVariable*> Prepare(llvm::Function& body, const KernelRequest& request, KernelFacts& facts) {
  const std::vector<llvm::Function*> functions = CalleesFirst(body);
  facts.objects = ArgumentsOf(body);
  facts.sub_group_size = request.sub_group_size;
  facts.address_bits = body.getDataLayout().getPointerSizeInBits();
  std::vector<llvm::GlobalVariable*> globals = GlobalsOf(functions);
  std::erase_if(globals, [](const llvm::GlobalVariable* global) { return global->getValueType()->isTargetExtTy(); });
  for (llvm::GlobalVariable* global : globals) {
    facts.objects.push_back(VariableOf(*global));
    if (facts.address_bits == 32 && SpaceOf(global) == Space::kConstant && global->getInitializer()->needsRelocation())
      throw Unsupported("a constant that holds a 32-bit pointer");
    global->setConstant(false);  // Or the inliner would fold a load past its end.
  }

  Inliner inliner;
  for (llvm::Function* function : functions) {
    llvm::EliminateUnreachableBlocks(*function);
    if (request.for_debugger) MarkLines(*function);
    SimplifyDeclarations(*function);
    CopyStructParameters(*function);
    RestoreAlignments(*function);
    NarrowVectorAccesses(*function);
    ExpandCopies(*function);
    facts.has_doubles |= llvm::any_of(llvm::instructions(*function), ComputesWithDoubles);
    LowerCollectives(*function, request);
    if (request.inexact) MakeInexact(*function, request.exact_sqrt);
    WidenHalfBuiltIns(*function);
    LowerBuiltIns(*function);
    DropPromises(*function);
    MarkVariables(*function, facts.privates);
    PromoteVariables(*function);
    inliner.InlineInto(*function);
  }
  if (request.sub_group_size > 1) AddMeetings(body);
  facts.has_sub_group_barriers = llvm::any_of(AllOf<llvm::CallInst>(body), [](const llvm::CallInst* call) {
    return CollectiveOf(*call) == Collective::kBarrier;
  });
  for (llvm::Function* function : CalleesFirst(body)) {
    llvm::EliminateUnreachableBlocks(*function);
    for (llvm::Instruction* instruction : AllOf<llvm::Instruction>(*function)) ExpandConstantExpressions(instruction);
  }
  for (llvm::GlobalVariable* global : globals) global->setConstant(SpaceOf(global) == Space::kConstant);
  return globals;
}

}  // namespace cltape::engine
