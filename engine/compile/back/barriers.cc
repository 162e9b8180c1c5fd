#include "engine/compile/back/barriers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "engine/compile/prepare/accesses.h"

namespace cltape::engine {
namespace {

// With the same operands it gives the same result, and does no harm, anywhere in a group's run.
bool IsRepeatable(const llvm::Instruction& instruction) {
  return isa<llvm::CastInst, llvm::GetElementPtrInst, llvm::CmpInst>(instruction) ||
         (isa<llvm::BinaryOperator>(instruction) && !instruction.isIntDivRem()) ||
         instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
}

// Whether it follows in a few steps from what stays the same for a work-item.
bool IsCheapToRepeat(const llvm::Value* value, int& steps) {
  const auto* instruction = dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr) return true;
  return --steps >= 0 && IsRepeatable(*instruction) &&
         llvm::all_of(instruction->operands(), [&](const llvm::Value* one) { return IsCheapToRepeat(one, steps); });
}

llvm::Value* Repeat(llvm::Value* value, llvm::IRBuilder<>& builder) {
  const auto* instruction = dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr) return value;
  llvm::Instruction* copy = instruction->clone();
  for (llvm::Use& operand : copy->operands()) operand.set(Repeat(operand, builder));
  return builder.Insert(copy);
}

// Moves what follows from the Context's fixed values alone to the start. No pass of LLVM's would: it can't know that
// those may be loaded on every path.
void HoistFixedValues(llvm::Function& entry) {
  llvm::SmallPtrSet<const llvm::Value*, 32> fixed = {entry.getArg(0)};
  const auto is_fixed = [&](const llvm::Value* value) { return fixed.contains(value); };
  const auto is_at_hand = [&](const llvm::Value* value) { return is_fixed(value) || isa<llvm::Constant>(value); };
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&entry)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      if (!IsRepeatable(instruction) || llvm::none_of(instruction.operands(), is_fixed) ||
          !llvm::all_of(instruction.operands(), is_at_hand))
        continue;
      fixed.insert(&instruction);
      if (!block->isEntryBlock()) instruction.moveBefore(entry.getEntryBlock().getTerminator()->getIterator());
    }
  }
}

// The function gets two more parameters: the work-item's frame, and the number of the barrier to go on from. At each
// barrier it returns its stop, as Context::stops has it.
class Suspender {
 public:
  Suspender(llvm::Function& body, std::vector<llvm::CallInst*> barriers) : barriers_(std::move(barriers)) {
    llvm::IRBuilder<> types(body.getContext());
    llvm::Type* pointer = types.getPtrTy();
    function_ = llvm::Function::Create(
        llvm::FunctionType::get(types.getInt64Ty(), {pointer, pointer, pointer, types.getInt32Ty()}, false),
        llvm::Function::InternalLinkage, "", body.getParent());
    function_->copyAttributesFrom(&body);
    function_->setLinkage(llvm::Function::InternalLinkage);
    function_->splice(function_->end(), &body);
    function_->setSubprogram(body.getSubprogram());
    function_->takeName(&body);
    for (llvm::Argument& argument : body.args()) argument.replaceAllUsesWith(function_->getArg(argument.getArgNo()));
    body.eraseFromParent();
  }

  llvm::Function* Run(bool for_debugger) {
    auto* start = &function_->getEntryBlock();
    auto* dispatch = llvm::BasicBlock::Create(function_->getContext(), "", function_, start);
    llvm::SwitchInst* ways = llvm::IRBuilder<>(dispatch).CreateSwitch(function_->getArg(3), start);
    for (llvm::CallInst* barrier : barriers_) {
      llvm::BasicBlock* rest = barrier->getParent()->splitBasicBlock(barrier->getNextNode());
      resumes_.insert(rest->splitBasicBlockBefore(rest->begin()));
    }
    for (llvm::AllocaInst* variable : AllOf<llvm::AllocaInst>(*function_))
      for_debugger ? SaveAtBarriers(variable, ways) : MoveToFrame(variable, dispatch);

    // What a work-item has computed must be at hand again wherever it goes on.
    llvm::MapVector<llvm::Instruction*, std::vector<std::pair<llvm::BasicBlock*, llvm::Value*>>> restored;
    for (llvm::Instruction* value : AllOf<llvm::Instruction>(*function_)) {
      if (value->getParent() == dispatch) continue;
      if (const std::vector<llvm::BasicBlock*> resumes = ResumesThatNeed(value); !resumes.empty())
        restored[value] = Restore(value, resumes);
    }
    for (const auto [index, barrier] : llvm::enumerate(barriers_)) {
      llvm::IRBuilder<> builder(barrier->getParent()->getTerminator());
      ways->addCase(builder.getInt32(index + 1), resumes_[index]);
      llvm::Value* site = builder.CreateZExt(barrier->getArgOperand(0), builder.getInt64Ty());
      builder.CreateRet(builder.CreateOr(builder.CreateShl(site, kStopShift), index + 1));
      barrier->getParent()->back().eraseFromParent();
      barrier->eraseFromParent();
    }
    for (const auto& [value, copies] : restored) {
      llvm::SSAUpdater updater;
      updater.Initialize(value->getType(), "");
      updater.AddAvailableValue(value->getParent(), value);
      for (const auto& [block, copy] : copies) updater.AddAvailableValue(block, copy);
      for (llvm::Use& use :
           llvm::to_vector(llvm::map_range(value->uses(), [](llvm::Use& one) { return std::ref(one); }))) {
        if (BlockOf(use) != value->getParent()) updater.RewriteUse(use);
      }
    }
    return function_;
  }

  uint64_t frame_size() const { return llvm::alignTo(size_, alignment_); }

 private:
  static llvm::BasicBlock* BlockOf(const llvm::Use& use) {
    auto* user = cast<llvm::Instruction>(use.getUser());
    const auto* node = dyn_cast<llvm::PHINode>(user);
    return node != nullptr ? node->getIncomingBlock(use) : user->getParent();
  }

  uint64_t Reserve(uint64_t size, llvm::Align alignment) {
    alignment_ = std::max(alignment_, alignment);
    size_ = llvm::alignTo(size_, alignment) + size;
    return size_ - size;
  }

  llvm::Value* InFrame(llvm::IRBuilder<>& builder, uint64_t offset) const {
    return builder.CreatePtrAdd(function_->getArg(2), builder.getInt64(offset));
  }

  static uint64_t SizeOf(const llvm::AllocaInst* variable) {
    return *variable->getAllocationSize(variable->getDataLayout());
  }

  void MoveToFrame(llvm::AllocaInst* variable, llvm::BasicBlock* dispatch) {
    for (llvm::User* user : llvm::make_early_inc_range(variable->users())) {
      if (auto* lifetime = dyn_cast<llvm::LifetimeIntrinsic>(user)) lifetime->eraseFromParent();
    }
    llvm::IRBuilder<> builder(dispatch->getTerminator());
    variable->replaceAllUsesWith(InFrame(builder, Reserve(SizeOf(variable), variable->getAlign())));
    variable->eraseFromParent();
  }

  // A debugger finds a variable only on the stack. It is at the same address there for each work-item.
  void SaveAtBarriers(llvm::AllocaInst* variable, llvm::Instruction* dispatch) {
    variable->moveBefore(dispatch->getIterator());
    const uint64_t offset = Reserve(SizeOf(variable), llvm::Align(1));
    for (const auto [barrier, resume] : llvm::zip(barriers_, resumes_)) {
      llvm::IRBuilder<> before(barrier);
      before.CreateMemCpy(InFrame(before, offset), {}, variable, {}, SizeOf(variable));
      llvm::IRBuilder<> after(resume->getTerminator());
      after.CreateMemCpy(variable, {}, InFrame(after, offset), {}, SizeOf(variable));
    }
  }

  std::vector<llvm::BasicBlock*> ResumesThatNeed(llvm::Instruction* value) const {
    llvm::SmallSetVector<llvm::BasicBlock*, 8> live = {};
    live.insert(value->getParent());
    for (const llvm::Use& use : value->uses()) live.insert(BlockOf(use));
    std::vector<llvm::BasicBlock*> resumes;
    for (size_t i = 1; i < live.size(); ++i) {
      if (resumes_.contains(live[i])) resumes.push_back(live[i]);
      live.insert_range(llvm::predecessors(live[i]));
    }
    return resumes;
  }

  std::vector<std::pair<llvm::BasicBlock*, llvm::Value*>> Restore(llvm::Instruction* value,
                                                                  const std::vector<llvm::BasicBlock*>& resumes) {
    int steps = 10;
    const bool repeats = IsCheapToRepeat(value, steps);
    const uint64_t size = value->getDataLayout().getTypeStoreSize(value->getType());
    const llvm::Align alignment(std::min<uint64_t>(llvm::PowerOf2Ceil(size), 16));
    const uint64_t offset = repeats ? 0 : Reserve(size, alignment);
    if (!repeats) {
      llvm::IRBuilder<> builder(value->getParent(), *value->getInsertionPointAfterDef());
      builder.CreateAlignedStore(value, InFrame(builder, offset), alignment);
    }
    std::vector<std::pair<llvm::BasicBlock*, llvm::Value*>> copies;
    for (llvm::BasicBlock* resume : resumes) {
      llvm::IRBuilder<> builder(resume->getTerminator());
      copies.emplace_back(resume,
                          repeats ? Repeat(value, builder)
                                  : builder.CreateAlignedLoad(value->getType(), InFrame(builder, offset), alignment));
    }
    return copies;
  }

  const std::vector<llvm::CallInst*> barriers_;
  llvm::SetVector<llvm::BasicBlock*> resumes_;  // An empty block after each.
  llvm::Function* function_;
  uint64_t size_ = 0;
  llvm::Align alignment_;
};

}  // namespace

bool HasBarriers(llvm::Function& body) {
  return llvm::any_of(llvm::instructions(body),
                      [](const llvm::Instruction& one) { return MarkerOf(&one) == Marker::kBarrier; });
}

uint64_t MakeEntry(llvm::Function& body, bool for_debugger) {
  llvm::EliminateUnreachableBlocks(body);
  std::vector<llvm::CallInst*> barriers = AllOf<llvm::CallInst>(body);
  std::erase_if(barriers, [](const llvm::CallInst* call) { return MarkerOf(call) != Marker::kBarrier; });
  const bool suspends = !barriers.empty();
  llvm::Function* step = &body;
  uint64_t frame_size = 0;
  if (suspends) {
    Suspender suspender(body, std::move(barriers));
    step = suspender.Run(for_debugger);
    frame_size = suspender.frame_size();
  }
  step->setLinkage(llvm::Function::InternalLinkage);
  if (!for_debugger) step->addFnAttr(llvm::Attribute::AlwaysInline);

  llvm::IRBuilder<> b(step->getContext());
  llvm::Type* word = b.getInt64Ty();
  auto* entry =
      llvm::Function::Create(llvm::FunctionType::get(b.getInt32Ty(), {b.getPtrTy(), b.getPtrTy(), word}, false),
                             llvm::Function::ExternalLinkage, kEntrySymbol, step->getParent());
  entry->addDereferenceableParamAttr(0, sizeof(Context));
  llvm::Value* context = entry->getArg(0);
  const auto member = [&](size_t offset) { return b.CreatePtrAdd(context, b.getInt64(offset)); };
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", entry));
  llvm::Instruction* end = b.CreateUnreachable();
  b.SetInsertPoint(end);
  // All work-items are at one barrier if the bits that any of their sites has are those that each has.
  llvm::Value* any = b.CreateAlloca(word);
  llvm::Value* each = b.CreateAlloca(word);
  b.CreateStore(b.getInt64(0), any);
  b.CreateStore(b.getInt64(suspends ? UINT64_MAX : 0), each);
  llvm::Value* frames = b.CreateLoad(b.getPtrTy(), member(offsetof(Context, frames)));
  llvm::Value* stops = b.CreateLoad(b.getPtrTy(), member(offsetof(Context, stops)));
  EmitLoop(b, entry->getArg(2), [&](llvm::Value* index) {
    llvm::Value* item = b.CreatePtrAdd(entry->getArg(1), b.CreateMul(index, b.getInt64(sizeof(Item))));
    b.CreateStore(item, member(offsetof(Context, item)));
    if (!suspends) {
      b.CreateCall(step, {context, item});
      return;
    }
    llvm::Value* number = b.CreateLoad(b.getInt32Ty(), b.CreatePtrAdd(item, b.getInt64(offsetof(Item, number))));
    number = b.CreateZExt(number, word);
    llvm::Value* place = b.CreateGEP(word, stops, number);
    llvm::Value* stop =
        b.CreateCall(step, {context, item, b.CreatePtrAdd(frames, b.CreateMul(number, b.getInt64(frame_size))),
                            b.CreateTrunc(b.CreateLoad(word, place), b.getInt32Ty())});
    b.CreateStore(stop, place);
    b.CreateStore(b.CreateOr(b.CreateLoad(word, any), stop), any);
    b.CreateStore(b.CreateAnd(b.CreateLoad(word, each), stop), each);
  });
  const auto site = [&](llvm::Value* stop) {
    return b.CreateTrunc(b.CreateLShr(b.CreateLoad(word, stop), kStopShift), b.getInt32Ty());
  };
  b.CreateRet(b.CreateSelect(b.CreateICmpEQ(site(any), site(each)), site(any), b.getInt32(kDiverged)));
  end->eraseFromParent();
  if (suspends && !for_debugger) {
    llvm::InlineFunctionInfo unused;
    llvm::InlineFunction(*cast<llvm::CallInst>(step->user_back()), unused);
    HoistFixedValues(*entry);
  }
  return frame_size;
}

}  // namespace cltape::engine
