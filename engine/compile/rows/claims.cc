#include "engine/compile/rows/claims.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>

namespace cltape::engine {
namespace {

// Does what Worker::ClaimRow() would, for bytes in one page that this thread holds, and that no other work-item has
// used in this launch. Otherwise it changes nothing, and goes to `otherwise`.
class UsualClaim {
 public:
  UsualClaim(llvm::IRBuilder<>& builder, const Claim& claim, llvm::BasicBlock* otherwise)
      : b_(builder),
        claim_(claim),
        otherwise_(otherwise),
        word_(b_.getInt64Ty()),
        use_(claim.site.operation == Operation::kStore ? cell::kWrite : cell::kRead),
        size_(uint64_t{kRow} * claim.site.size),
        bytes_(WithLanes(word_, size_ / sizeof(uint64_t))),
        cells_(WithLanes(word_, size_ / claim.granule)) {}

  void Write(llvm::Value* offset) {
    llvm::Value* usual = Pointer(claim_.object, offsetof(Object, usual));
    llvm::Value* limit = Word(usual, offsetof(UsualAccess, size_in_line) + use_ * sizeof(uint64_t));
    llvm::Value* at = b_.CreateAdd(Word(usual, offsetof(UsualAccess, in_pages)), offset);
    llvm::Value* in_page = b_.CreateAnd(at, page::kSize - 1);
    llvm::Value* skewed = b_.CreateSub(offset, b_.getInt64(claim_.site.skew));
    log_ = Pointer(claim_.context, offsetof(Context, undo) + offsetof(UndoRoom, next));
    GoOnIf(
        {b_.CreateICmpULT(offset, b_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, limit, b_.getInt64(size_ - 1))),
         b_.CreateIsNull(b_.CreateAnd(skewed, claim_.site.alignment - 1)),
         b_.CreateICmpULE(in_page, b_.getInt64(page::kSize - size_)),
         b_.CreateICmpULT(log_, Pointer(claim_.context, offsetof(Context, undo) + offsetof(UndoRoom, full)))});

    const auto of_page = [&](size_t table) {
      llvm::Value* number = b_.CreateLShr(at, llvm::Log2_64(page::kSize));
      llvm::LoadInst* word = b_.CreateLoad(word_, b_.CreateGEP(word_, Pointer(usual, table), number));
      word->setAtomic(llvm::AtomicOrdering::Monotonic);
      return word;
    };
    GoOnIf({b_.CreateICmpEQ(of_page(offsetof(UsualAccess, leases)), Word(claim_.context, offsetof(Context, token)))});
    llvm::Value* state = of_page(offsetof(UsualAccess, states));
    llvm::Value* is_defined = b_.CreateICmpEQ(state, b_.getInt64(page::kDefined));
    GoOnIf({b_.CreateOr(is_defined, b_.CreateICmpUGT(state, b_.getInt64(page::kExposed)))});
    llvm::Value* bits = b_.CreateSelect(is_defined, At(claim_.context, offsetof(Context, no_bits)),
                                        b_.CreateIntToPtr(b_.CreateAdd(state, in_page), b_.getPtrTy()));
    if (use_ == cell::kRead) GoOnIf({b_.CreateIsNull(Load(bytes_, bits))});

    EnterInCells(b_.CreateGEP(word_, Pointer(usual, offsetof(UsualAccess, cells)),
                              b_.CreateLShr(offset, llvm::Log2_32(claim_.granule))));
    if (use_ == cell::kWrite) {
      llvm::Value* bytes = b_.CreatePtrAdd(Pointer(claim_.object, offsetof(Object, base)), offset);
      FetchAhead(b_, bytes, cell::kAhead * claim_.site.size);
      Save(bytes_, bytes);
      Save(bytes_, bits);
      Store(llvm::Constant::getNullValue(bytes_), bits);
    }
    Store(log_, At(claim_.context, offsetof(Context, undo) + offsetof(UndoRoom, next)));
  }

 private:
  llvm::Value* At(llvm::Value* base, uint64_t offset) { return b_.CreatePtrAdd(base, b_.getInt64(offset)); }
  llvm::Value* Load(llvm::Type* type, llvm::Value* place) { return b_.CreateAlignedLoad(type, place, llvm::Align(1)); }
  void Store(llvm::Value* value, llvm::Value* place) { b_.CreateAlignedStore(value, place, llvm::Align(1)); }
  llvm::Value* Word(llvm::Value* base, size_t offset) { return Load(word_, At(base, offset)); }
  llvm::Value* Pointer(llvm::Value* base, size_t offset) { return Load(b_.getPtrTy(), At(base, offset)); }
  llvm::Value* ForEachCell(llvm::Value* word) { return b_.CreateVectorSplat(LanesOf(cells_), word); }

  void GoOnIf(llvm::ArrayRef<llvm::Value*> truths) {
    llvm::Value* all = b_.CreateAnd(truths);
    auto* next = llvm::BasicBlock::Create(b_.getContext(), "", otherwise_->getParent(), otherwise_);
    b_.CreateCondBr(all->getType()->isVectorTy() ? b_.CreateAndReduce(all) : all, next, otherwise_,
                    llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
    b_.SetInsertPoint(next);
  }

  void EnterInCells(llvm::Value* cells) {
    llvm::Value* number = b_.CreateZExt(Load(b_.getInt32Ty(), At(claim_.first_item, offsetof(Item, in_global))), word_);
    llvm::Value* first =
        b_.CreateAdd(Word(claim_.context, offsetof(Context, global_now)), b_.CreateShl(number, cell::kStampShift));
    llvm::SmallVector<uint64_t, kRow> rest;
    for (uint64_t byte = 0; byte < size_; byte += claim_.granule)
      rest.push_back(byte / claim_.site.size << cell::kStampShift | claim_.site.mark << cell::kMarkShift | use_);
    llvm::Value* own = b_.CreateAdd(ForEachCell(first), llvm::ConstantDataVector::get(b_.getContext(), rest));
    llvm::Value* found = Load(cells_, cells);
    llvm::Value* old = b_.CreateICmpSLT(found, ForEachCell(Word(claim_.context, offsetof(Context, global_since))));
    llvm::Value* alone = b_.CreateIsNull(b_.CreateAnd(b_.CreateXor(found, own), cell::kTellsOfOthers));
    llvm::Value* discarded = DiscardedCells(b_.getContext(), claim_.site, claim_.granule, kRow);
    GoOnIf({b_.CreateOr({old, alone, discarded})});
    Save(cells_, cells);
    for (const uint64_t ahead : {cell::kAhead, cell::kAhead + kRow / 2})
      FetchAhead(b_, cells, ahead * sizeof(uint64_t));
    Store(use_ == cell::kWrite ? own : b_.CreateSelect(b_.CreateAnd(old, b_.CreateNot(discarded)), own, found), cells);
  }

  void Save(llvm::Type* type, llvm::Value* place) {
    const uint64_t size = type->getPrimitiveSizeInBits() / 8;
    Store(Load(type, place), log_);
    Store(place, At(log_, size + offsetof(UndoEntry, place)));
    Store(b_.getInt64(size), At(log_, size + offsetof(UndoEntry, size)));
    log_ = At(log_, size + sizeof(UndoEntry));
  }

  llvm::IRBuilder<>& b_;
  const Claim& claim_;
  llvm::BasicBlock* const otherwise_;
  llvm::Type* const word_;
  const uint64_t use_;
  const uint64_t size_;
  llvm::Type* const bytes_;
  llvm::Type* const cells_;
  llvm::Value* log_ = nullptr;
};

llvm::Value* AskRuntime(llvm::IRBuilder<>& b, const Claim& claim, size_t hook, llvm::ArrayRef<llvm::Value*> more) {
  llvm::SmallVector<llvm::Value*, 4> arguments = {claim.context, claim.object, b.getInt32(claim.site_number)};
  llvm::append_range(arguments, more);
  const auto types = llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType));
  llvm::Value* place = b.CreatePtrAdd(claim.context, b.getInt64(offsetof(Context, hooks) + hook));
  return b.CreateCall(llvm::FunctionType::get(b.getInt32Ty(), types, false), b.CreateLoad(b.getPtrTy(), place),
                      arguments);
}

}  // namespace

llvm::Value* ClaimRow(llvm::IRBuilder<>& builder, const Claim& claim, llvm::Value* offset) {
  const auto ask = [&] { return AskRuntime(builder, claim, offsetof(Hooks, claim_row), offset); };
  if (claim.site.size / claim.granule > cell::kMostInLine || claim.site.size > kLargestInRow ||
      claim.site.size % claim.site.alignment != 0)
    return ask();
  llvm::Function* function = builder.GetInsertBlock()->getParent();
  auto* aside = llvm::BasicBlock::Create(builder.getContext(), "", function);
  auto* next = llvm::BasicBlock::Create(builder.getContext(), "", function);
  UsualClaim(builder, claim, aside).Write(offset);
  llvm::BasicBlock* usual_end = builder.CreateBr(next)->getParent();
  builder.SetInsertPoint(aside);
  llvm::Value* answer = ask();
  builder.CreateBr(next);
  builder.SetInsertPoint(next);
  llvm::PHINode* claimed = builder.CreatePHI(answer->getType(), 2);
  claimed->addIncoming(builder.getInt32(1), usual_end);
  claimed->addIncoming(answer, aside);
  return claimed;
}

llvm::Value* ClaimEach(llvm::IRBuilder<>& builder, const Claim& claim, llvm::Value* offsets) {
  builder.CreateAlignedStore(offsets, builder.CreatePtrAdd(claim.context, builder.getInt64(offsetof(Context, offsets))),
                             llvm::Align(8));
  return AskRuntime(builder, claim, offsetof(Hooks, claim_each), {});
}

}  // namespace cltape::engine
