#include "engine/compile/rows/row_entry.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

#include "engine/compile/rows/claims.h"
#include "engine/compile/rows/strides.h"
#include "engine/compile/rows/vectors.h"

namespace cltape::engine {
namespace {

bool GivesUp(const llvm::BasicBlock& block) { return MarkerOf(&block.front()) == Marker::kGiveUp; }

// Whether it can tell one NaN from another.
bool ShowsBits(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return isa<llvm::StoreInst, llvm::BitCastInst>(instruction);
  return !isa<llvm::IntrinsicInst>(call) || call->getIntrinsicID() == llvm::Intrinsic::copysign;
}

// Leaves nothing else in the blocks that give up.
void ClearDeadEnds(llvm::Function& body) {
  for (llvm::CallInst* call : AllOf<llvm::CallInst>(body)) {
    if (MarkerOf(call) != Marker::kGiveUp) continue;
    while (llvm::Instruction* needless = call->getPrevNode()) needless->eraseFromParent();
  }
}

// How many instructions it takes in a row, roughly; none if it can't be done there.
std::optional<uint64_t> CostInRow(const llvm::Instruction& instruction, const Strides& strides) {
  constexpr uint64_t kCostOfClaim = 80;
  if (MarkerOf(&instruction) == Marker::kClaim)
    return strides.Of(instruction.getOperand(0)) == 0 ? std::optional(kCostOfClaim) : std::nullopt;
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  const auto is_pointer = [](const llvm::Value* value) { return value->getType()->isPointerTy(); };
  if (isa<llvm::AllocaInst>(instruction) || (call != nullptr && llvm::any_of(call->args(), is_pointer))) return {};
  const auto* store = dyn_cast<llvm::StoreInst>(&instruction);
  if (store != nullptr && isa<llvm::Argument>(llvm::getUnderlyingObject(store->getPointerOperand()))) return {};
  if (instruction.isTerminator() || (store == nullptr && strides.Of(&instruction))) return 1;

  const auto fits = [](const llvm::Value* value) {
    llvm::Type* type = value->getType();
    return type->isPointerTy() || (llvm::VectorType::isValidElementType(type->getScalarType()) &&
                                   !type->isPtrOrPtrVectorTy() && type->getPrimitiveSizeInBits() <= 8 * kLargestInRow);
  };
  const llvm::Value* result = store != nullptr ? store->getValueOperand() : &instruction;
  const bool moves = isa<llvm::LoadInst, llvm::StoreInst>(instruction);
  if (!fits(result) || !llvm::all_of(instruction.operands(), fits)) return {};
  if (moves && (is_pointer(result) || result->getType()->getScalarSizeInBits() % 8 != 0)) return {};
  const bool by_item = moves ? !strides.Of(llvm::getLoadStorePointerOperand(&instruction))
                             : instruction.isIntDivRem() || (call != nullptr && !isa<llvm::IntrinsicInst>(call));
  return by_item ? 2 * kRow : 2 * LanesOf(result->getType());
}

bool IsWorthRows(llvm::Function& body, const Strides& strides) {
  constexpr uint64_t kMostCost = 4000;
  uint64_t cost = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(body))
    cost += CostInRow(instruction, strides).value_or(kMostCost);
  return cost < kMostCost && !AllOf<llvm::ReturnInst>(body).empty();
}

class RowWriter {
 public:
  RowWriter(llvm::Function& body, const Strides& strides, const KernelFacts& facts)
      : body_(body), strides_(strides), facts_(facts), b_(body.getContext()), vectors_(b_) {
    entry_ = llvm::Function::Create(llvm::FunctionType::get(b_.getInt32Ty(), {b_.getPtrTy(), b_.getPtrTy()}, false),
                                    llvm::Function::ExternalLinkage, kRowEntrySymbol, body.getParent());
    entry_->setAttributes(body.getAttributes());
    for (const llvm::Argument& argument : body.args()) values_[&argument] = entry_->getArg(argument.getArgNo());
  }

  llvm::Function* Run() {
    const llvm::ReversePostOrderTraversal<llvm::Function*> blocks(&body_);
    for (const llvm::BasicBlock* block : blocks) values_[block] = NewBlock();
    b_.SetInsertPoint(give_up_ = NewBlock());
    b_.CreateRet(b_.getInt32(0));
    for (llvm::BasicBlock* block : blocks) {
      b_.SetInsertPoint(cast<llvm::BasicBlock>(First(block)));
      if (GivesUp(*block)) {
        b_.CreateBr(give_up_);
        continue;
      }
      for (llvm::Instruction& instruction : *block) {
        if (!isa<llvm::PHINode>(instruction) && !llvm::isSafeToSpeculativelyExecute(&instruction)) CheckExpected();
        llvm::Value* written = Write(instruction);
        values_[&instruction] = written;
      }
      ends_[block] = b_.GetInsertBlock();
    }
    for (const llvm::PHINode* node : AllOf<llvm::PHINode>(body_)) {
      for (llvm::BasicBlock* from : node->blocks()) {
        auto* own = cast<llvm::PHINode>(First(node));
        llvm::BasicBlock* end = ends_[from];
        llvm::Value* source = node->getIncomingValueForBlock(from);
        b_.SetInsertPoint(end->getTerminator());
        const bool is_again = own->getBasicBlockIndex(end) >= 0;
        own->addIncoming(is_again            ? own->getIncomingValueForBlock(end)
                         : strides_.Of(node) ? First(source)
                                             : All(source),
                         end);
      }
    }
    return entry_;
  }

 private:
  llvm::BasicBlock* NewBlock() { return llvm::BasicBlock::Create(b_.getContext(), "", entry_); }

  // Of a value that has a stride, only the first work-item's is computed.
  llvm::Value* First(const llvm::Value* source) { return values_.lookup_or(source, const_cast<llvm::Value*>(source)); }
  llvm::Value* All(const llvm::Value* source) {
    const Stride stride = strides_.Of(source);
    return stride ? vectors_.Spread(First(source), *stride) : First(source);
  }
  llvm::Value* Last(llvm::Value* first, Stride stride) {
    return stride == 0 ? first : b_.CreateAdd(first, llvm::ConstantInt::getSigned(first->getType(), Span(stride)));
  }
  static int64_t Span(Stride stride) { return stride.value_or(0) * (kRow - 1); }

  // The row gives up unless this is true, before it does anything that can have an effect.
  void Expect(llvm::Value* truths) {
    truths = b_.CreateFreeze(truths);
    if (truths->getType()->isVectorTy()) truths = b_.CreateAndReduce(truths);
    expected_ = expected_ != nullptr ? b_.CreateAnd(expected_, truths) : truths;
  }

  void CheckExpected() {
    if (expected_ == nullptr) return;
    llvm::BasicBlock* next = NewBlock();
    b_.CreateCondBr(std::exchange(expected_, nullptr), next, give_up_,
                    llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
    b_.SetInsertPoint(next);
  }

  llvm::Value* Write(llvm::Instruction& source) {
    llvm::Type* type = source.getType();
    if (isa<llvm::PHINode>(source)) return b_.CreatePHI(strides_.Of(&source) ? type : RowVectors::TypeFor(type), 2);
    if (isa<llvm::ReturnInst>(source)) return b_.CreateRet(b_.getInt32(1));
    if (source.isTerminator()) return WriteJump(source);
    if (MarkerOf(&source) == Marker::kClaim) return WriteClaim(cast<llvm::CallInst>(source));
    if (ShowsBits(source)) ExpectNoComputedNan(source);
    if (isa<llvm::StoreInst>(source) || (isa<llvm::LoadInst>(source) && !strides_.Of(&source)))
      return WriteMove(source);
    if (strides_.Of(&source)) return WriteForFirst(source);
    llvm::SmallVector<llvm::Value*, 4> operands;
    for (const llvm::Value* operand : source.operands()) {
      if (!isa<llvm::Function>(operand)) operands.push_back(All(operand));
    }
    if (isa<llvm::FPToSIInst, llvm::FPToUIInst>(source)) ExpectInRange(operands[0], source);
    return vectors_.Compute(source, operands);
  }

  llvm::Instruction* CopyForFirst(const llvm::Instruction& source) {
    llvm::Instruction* copy = source.clone();
    copy->dropPoisonGeneratingAnnotations();
    for (llvm::Use& operand : copy->operands()) operand = First(operand);
    return copy;
  }

  llvm::Value* WriteForFirst(const llvm::Instruction& source) {
    // Its bits are known to be disjoint only in the work-items that use the result, and the first may be none of them.
    if (source.getOpcode() == llvm::Instruction::Or && strides_.Of(&source) != 0)
      return b_.CreateAdd(First(source.getOperand(0)), First(source.getOperand(1)));
    llvm::Value* first = b_.Insert(CopyForFirst(source));
    const std::optional<Strides::Guess> guess = strides_.GuessAt(source);
    if (!guess) return first;
    const Stride stride = strides_.Of(source.getOperand(guess->operand));
    llvm::Value* from = First(source.getOperand(guess->operand));
    llvm::Value* to = Last(from, stride);
    llvm::Instruction* last = CopyForFirst(source);
    last->setOperand(guess->operand, to);
    if (stride < 0) std::swap(from, to);
    Expect(guess->is_signed ? b_.CreateICmpSLT(from, to) : b_.CreateICmpULT(from, to));
    if (last->isIntDivRem()) CheckExpected();
    Expect(b_.CreateICmpEQ(b_.Insert(last), Last(first, strides_.Of(&source))));
    return first;
  }

  llvm::Value* WriteJump(const llvm::Instruction& source) {
    llvm::Instruction* jump = CopyForFirst(source);
    if (source.getNumSuccessors() > 1 && strides_.Of(source.getOperand(0)) != 0) {
      llvm::Value* choices = b_.CreateFreeze(All(source.getOperand(0)));
      jump->setOperand(0, b_.CreateExtractElement(choices, uint64_t{0}));
      Expect(b_.CreateICmpEQ(choices, b_.CreateVectorSplat(kRow, jump->getOperand(0))));
      CheckExpected();
    }
    return b_.Insert(jump);
  }

  // Otherwise the result is left open, and the processor's vector instructions would give another than its plain ones.
  void ExpectInRange(llvm::Value* numbers, const llvm::Instruction& conversion) {
    const bool is_signed = isa<llvm::FPToSIInst>(conversion);
    const double end = std::ldexp(is_signed ? 0.5 : 1, static_cast<int>(conversion.getType()->getScalarSizeInBits()));
    Expect(b_.CreateAnd(b_.CreateFCmpOGT(numbers, llvm::ConstantFP::get(numbers->getType(), is_signed ? -end - 1 : -1)),
                        b_.CreateFCmpOLT(numbers, llvm::ConstantFP::get(numbers->getType(), end))));
  }

  // Its sign and payload would depend on the order of an instruction's operands, which is LLVM's choice.
  void ExpectNoComputedNan(const llvm::Instruction& user) {
    for (const llvm::Value* operand : user.operands()) {
      if (!operand->getType()->isFPOrFPVectorTy() || isa<llvm::Constant, llvm::LoadInst>(operand)) continue;
      llvm::Value* numbers = strides_.Of(operand) ? First(operand) : All(operand);
      Expect(b_.CreateFCmpORD(numbers, numbers));
    }
  }

  llvm::Value* WriteClaim(const llvm::CallInst& marker) {
    const llvm::Value* offset = marker.getArgOperand(1);
    const auto site = static_cast<uint32_t>(ConstantArgument(marker, 2));
    const Claim claim = {entry_->getArg(0),
                         entry_->getArg(1),
                         First(marker.getArgOperand(0)),
                         site,
                         facts_.sites[site],
                         static_cast<uint32_t>(ConstantArgument(marker, 3))};
    return strides_.Of(offset) == claim.site.size ? ClaimRow(b_, claim, First(offset))
                                                  : ClaimEach(b_, claim, All(offset));
  }

  llvm::Value* WriteMove(const llvm::Instruction& source) {
    const llvm::Value* address = llvm::getLoadStorePointerOperand(&source);
    llvm::Type* one = llvm::getLoadStoreType(&source);
    const bool is_dense = strides_.Of(address) == one->getPrimitiveSizeInBits() / 8;
    if (isa<llvm::LoadInst>(source)) {
      if (is_dense) return b_.CreateAlignedLoad(RowVectors::TypeFor(one), First(address), llvm::Align(1));
      return vectors_.Gather(one, All(address));
    }
    CheckExpected();
    llvm::Value* values = All(source.getOperand(0));
    if (is_dense) return b_.CreateAlignedStore(values, First(address), llvm::Align(1));
    vectors_.Scatter(one, values, All(address));
    return nullptr;
  }

  llvm::Function& body_;
  const Strides& strides_;
  const KernelFacts& facts_;
  llvm::IRBuilder<> b_;
  RowVectors vectors_;
  llvm::Function* entry_;
  llvm::BasicBlock* give_up_ = nullptr;
  llvm::Value* expected_ = nullptr;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> values_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*> ends_;
};

}  // namespace

llvm::Function* MakeRowEntry(llvm::Function& body, const KernelFacts& facts) {
  llvm::EliminateUnreachableBlocks(body);
  ClearDeadEnds(body);
  const Strides strides(body);
  llvm::Function* entry = IsWorthRows(body, strides) ? RowWriter(body, strides, facts).Run() : nullptr;
  body.eraseFromParent();
  return entry;
}

}  // namespace cltape::engine
