#include "engine/compile/prepare/accesses.h"

#include <llvm/Analysis/ValueTracking.h>

#include <bit>

namespace cltape::engine {
namespace {

// The lanes of a vector in memory.
class LanesInMemory {
 public:
  explicit LanesInMemory(llvm::Instruction* access)
      : builder(access),
        pointer_(llvm::getLoadStorePointerOperand(access)),
        lane_(llvm::getLoadStoreType(access)->getScalarType()),
        alignment_(llvm::getLoadStoreAlignment(access)) {}

  llvm::LoadInst* Load(llvm::Value* first, unsigned count) {
    return builder.CreateAlignedLoad(WithLanes(lane_, count), At(first), AlignmentAt(first));
  }
  void Store(llvm::Value* first, llvm::Value* lanes) {
    builder.CreateAlignedStore(lanes, At(first), AlignmentAt(first));
  }

  llvm::IRBuilder<> builder;

 private:
  llvm::Value* At(llvm::Value* lane) { return builder.CreateGEP(lane_, pointer_, lane); }
  llvm::Align AlignmentAt(llvm::Value* lane) const {
    const auto* known = dyn_cast<llvm::ConstantInt>(lane);
    return llvm::commonAlignment(alignment_,
                                 (known != nullptr ? known->getZExtValue() : 1) * lane_->getScalarSizeInBits() / 8);
  }

  llvm::Value* pointer_;
  llvm::Type* lane_;
  llvm::Align alignment_;
};

// A lane of a variable needs no care, since that is tracked by bit and no other work-item sees it.
bool IsSharedVector(const llvm::Instruction* access) {
  return llvm::getLoadStoreType(access)->isVectorTy() &&
         !isa<llvm::AllocaInst>(llvm::getLoadStorePointerOperand(access));
}

// The lanes of the stored value that `store` changes, if the others are only written back or are padding.
std::optional<std::vector<unsigned>> ChangedLanes(const llvm::ShuffleVectorInst& shuffle, bool writes_back) {
  const llvm::ArrayRef<int> mask = shuffle.getShuffleMask();
  if (mask.size() == 4 && LanesOf(shuffle.getOperand(0)->getType()) == 3 && mask[3] == 3)
    return std::vector<unsigned>{0, 1, 2};
  if (!writes_back) return {};
  std::vector<unsigned> lanes;
  for (unsigned lane = 0; lane < mask.size(); ++lane) {
    if (mask[lane] >= static_cast<int>(mask.size())) lanes.push_back(lane);
  }
  return lanes;
}

// Calls visit(first, count) for each run of neighbours. `lanes` are in order.
void ForEachRun(const std::vector<unsigned>& lanes, llvm::function_ref<void(unsigned, unsigned)> visit) {
  for (size_t begin = 0, end = 1; begin < lanes.size(); begin = end++) {
    while (end < lanes.size() && lanes[end] == lanes[end - 1] + 1) ++end;
    visit(lanes[begin], end - begin);
  }
}

void NarrowStore(llvm::StoreInst* store) {
  auto* value = dyn_cast<llvm::Instruction>(store->getValueOperand());
  if (value == nullptr || !value->hasOneUse() || !isa<llvm::InsertElementInst, llvm::ShuffleVectorInst>(value)) return;
  auto* old = dyn_cast<llvm::LoadInst>(value->getOperand(0));
  const bool writes_back = old != nullptr && old->hasOneUse() && old->getPointerOperand() == store->getPointerOperand();
  LanesInMemory memory(store);
  llvm::IRBuilder<>& builder = memory.builder;
  if (auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(value)) {
    const auto lanes = ChangedLanes(*shuffle, writes_back);
    if (!lanes) return;
    llvm::Value* one = shuffle->getOperand(0);
    llvm::Value* other = shuffle->getOperand(1);
    if (LanesOf(one->getType()) == LanesOf(shuffle->getType())) {
      shuffle->setOperand(0, one = llvm::PoisonValue::get(one->getType()));
    }
    ForEachRun(*lanes, [&](unsigned first, unsigned count) {
      llvm::Value* part = builder.CreateShuffleVector(one, other, shuffle->getShuffleMask().slice(first, count));
      memory.Store(builder.getInt32(first), count == 1 ? builder.CreateExtractElement(part, uint64_t{0}) : part);
    });
  } else if (writes_back) {
    memory.Store(value->getOperand(2), value->getOperand(1));
  } else {
    return;
  }
  store->eraseFromParent();
  value->eraseFromParent();
}

void NarrowLoad(llvm::LoadInst* load) {
  LanesInMemory memory(load);
  llvm::IRBuilder<>& builder = memory.builder;
  auto* pick = load->hasOneUse() ? dyn_cast<llvm::ExtractElementInst>(load->user_back()) : nullptr;
  if (pick != nullptr && !isa<llvm::Constant>(pick->getIndexOperand())) {
    builder.SetInsertPoint(pick);
    pick->replaceAllUsesWith(memory.Load(pick->getIndexOperand(), 1));
    pick->eraseFromParent();
    load->eraseFromParent();
    return;
  }
  const uint64_t used = UsedLanes(load);
  std::vector<unsigned> lanes;
  for (unsigned lane = 0; lane < LanesOf(load->getType()); ++lane) {
    if ((used >> lane & 1) != 0) lanes.push_back(lane);
  }
  if (lanes.size() == LanesOf(load->getType())) return;
  llvm::Value* whole = llvm::Constant::getNullValue(load->getType());
  ForEachRun(lanes, [&](unsigned first, unsigned count) {
    llvm::Value* part = memory.Load(builder.getInt32(first), count);
    for (unsigned lane = 0; lane < count; ++lane)
      whole = builder.CreateInsertElement(whole, count == 1 ? part : builder.CreateExtractElement(part, lane),
                                          first + lane);
  });
  load->replaceAllUsesWith(whole);
  load->eraseFromParent();
}

class CopyExpander {
 public:
  explicit CopyExpander(llvm::MemIntrinsic* copy) : copy_(copy), builder_(copy) {
    alignment_ = copy->getDestAlign().valueOrOne();
    if (const auto* transfer = dyn_cast<llvm::MemTransferInst>(copy))
      alignment_ = std::min(alignment_, transfer->getSourceAlign().valueOrOne());
  }

  void Run() {
    const auto* length = dyn_cast<llvm::ConstantInt>(copy_->getLength());
    if (length == nullptr) return MoveBytes(builder_.CreateZExt(copy_->getLength(), builder_.getInt64Ty()));
    if (isa<llvm::MemMoveInst>(copy_)) return MoveBytes(builder_.getInt64(length->getZExtValue()));
    const llvm::MDNode* fields = copy_->getMetadata(llvm::LLVMContext::MD_tbaa_struct);
    uint64_t done = 0;
    for (unsigned i = 0; fields != nullptr && i < fields->getNumOperands(); i += 3) {
      const uint64_t offset = llvm::mdconst::extract<llvm::ConstantInt>(fields->getOperand(i))->getZExtValue();
      const uint64_t size = llvm::mdconst::extract<llvm::ConstantInt>(fields->getOperand(i + 1))->getZExtValue();
      if (offset < done) continue;
      MoveRange(done, offset - done, true);
      if (llvm::Type* type = FieldType(*cast<llvm::MDNode>(fields->getOperand(i + 2)), size)) {
        Move(builder_.getInt64(offset), type, llvm::commonAlignment(alignment_, offset), false);
      } else {
        MoveRange(offset, size, false);
      }
      done = offset + size;
    }
    MoveRange(done, length->getZExtValue() - done, done != 0);
  }

 private:
  // Null for an array, a vector or a union, which Clang calls characters. A pointer is "p1 float" or the like.
  llvm::Type* FieldType(const llvm::MDNode& tag, uint64_t size) {
    const llvm::StringRef name =
        cast<llvm::MDString>(cast<llvm::MDNode>(tag.getOperand(1))->getOperand(0))->getString();
    if (name.contains("pointer") || (name.size() > 2 && name[0] == 'p' && name[2] == ' '))
      return builder_.getPtrTy(static_cast<unsigned>(Space::kGeneric));
    if (name == "float") return builder_.getFloatTy();
    if (name == "double") return builder_.getDoubleTy();
    return name.contains("char") || size > 8 ? nullptr : builder_.getIntNTy(size * 8);
  }

  // In vectors, since one that is partly defined is no hazard.
  void MoveRange(uint64_t offset, uint64_t size, bool padding) {
    constexpr uint64_t kPiece = 64;
    constexpr uint64_t kMostPiecesInLine = 8;
    const auto piece = [&](llvm::Value* at, uint64_t bytes, llvm::Align alignment) {
      const uint64_t lane = bytes > 8 ? std::min<uint64_t>(4, alignment.value()) : 1;
      Move(at, WithLanes(builder_.getIntNTy(lane * 8), bytes / lane), alignment, padding);
    };
    const uint64_t end = offset + size;
    if (size / kPiece > kMostPiecesInLine) {
      EmitLoop(builder_, builder_.getInt64(size / kPiece), [&](llvm::Value* index) {
        piece(builder_.CreateAdd(builder_.CreateMul(index, builder_.getInt64(kPiece)), builder_.getInt64(offset)),
              kPiece, llvm::commonAlignment(alignment_, offset | kPiece));
      });
      offset += size / kPiece * kPiece;
    }
    for (uint64_t bytes = 0; offset < end; offset += bytes) {
      bytes = std::min(kPiece, std::bit_floor(end - offset));
      piece(builder_.getInt64(offset), bytes, llvm::commonAlignment(alignment_, offset));
    }
  }

  void MoveBytes(llvm::Value* count) {
    llvm::Value* backwards = builder_.getFalse();
    if (auto* move = dyn_cast<llvm::MemMoveInst>(copy_)) {
      backwards = builder_.CreateICmpUGT(builder_.CreatePtrToInt(move->getRawDest(), builder_.getInt64Ty()),
                                         builder_.CreatePtrToInt(move->getRawSource(), builder_.getInt64Ty()));
    }
    EmitLoop(builder_, count, [&](llvm::Value* index) {
      llvm::Value* at = builder_.CreateSelect(backwards, builder_.CreateAdd(count, builder_.CreateNot(index)), index);
      Move(at, builder_.getInt8Ty(), llvm::Align(1), true);
    });
  }

  void Move(llvm::Value* offset, llvm::Type* type, llvm::Align alignment, bool padding) {
    llvm::Value* value = nullptr;
    if (auto* transfer = dyn_cast<llvm::MemTransferInst>(copy_)) {
      value = builder_.CreateAlignedLoad(type, builder_.CreatePtrAdd(transfer->getRawSource(), offset), alignment);
    } else {
      value = builder_.CreateVectorSplat(type->getPrimitiveSizeInBits() / 8, cast<llvm::MemSetInst>(copy_)->getValue());
      value = builder_.CreateBitCast(value, type);
    }
    auto* store = builder_.CreateAlignedStore(value, builder_.CreatePtrAdd(copy_->getRawDest(), offset), alignment);
    if (padding) store->setMetadata(kPaddingNote, llvm::MDNode::get(store->getContext(), {}));
  }

  llvm::MemIntrinsic* copy_;
  llvm::IRBuilder<> builder_;
  llvm::Align alignment_;
};

}  // namespace

uint64_t UsedLanes(const llvm::Value* vector) {
  const unsigned count = LanesOf(vector->getType());
  uint64_t used = 0;
  for (const llvm::User* user : vector->users()) {
    const auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(user);
    const auto* index =
        isa<llvm::ExtractElementInst>(user) ? dyn_cast<llvm::ConstantInt>(user->getOperand(1)) : nullptr;
    if (index != nullptr && index->getZExtValue() < count) {
      used |= uint64_t{1} << index->getZExtValue();
    } else if (shuffle != nullptr && shuffle->getOperand(1) != vector) {
      const uint64_t wanted = UsedLanes(shuffle);
      for (const auto [lane, source] : llvm::enumerate(shuffle->getShuffleMask())) {
        if ((wanted >> lane & 1) != 0 && source >= 0 && source < static_cast<int>(count)) used |= uint64_t{1} << source;
      }
    } else {
      return llvm::maskTrailingOnes<uint64_t>(count);
    }
  }
  return used;
}

void CopyStructParameters(llvm::Function& function) {
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::Type* type = parameter.getParamByValType();
    const llvm::Align alignment = parameter.getParamAlign().valueOrOne();
    llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
    llvm::AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(alignment, copy->getAlign()));
    parameter.replaceAllUsesWith(copy);
    builder.SetInsertPointPastAllocas(&function);
    builder.CreateMemCpy(copy, alignment, &parameter, alignment, function.getDataLayout().getTypeAllocSize(type));
    parameter.removeAttr(llvm::Attribute::ByVal);
  }
}

void RestoreAlignments(llvm::Function& function) {
  const auto holds_structs = [](llvm::Type* type) {
    while (type->isArrayTy()) type = type->getArrayElementType();
    return type->isStructTy();
  };
  for (llvm::Instruction& access : llvm::instructions(function)) {
    if (!isa<llvm::LoadInst, llvm::StoreInst>(access)) continue;
    const llvm::Value* root = llvm::getUnderlyingObject(llvm::getLoadStorePointerOperand(&access));
    const auto* variable = dyn_cast<llvm::AllocaInst>(root);
    const auto* global = dyn_cast<llvm::GlobalVariable>(root);
    llvm::Type* type = variable != nullptr ? variable->getAllocatedType()
                       : global != nullptr ? global->getValueType()
                                           : nullptr;
    if (type == nullptr || !type->isArrayTy() || holds_structs(type)) continue;  // A struct may be packed.
    llvm::setLoadStoreAlignment(&access, function.getDataLayout().getABITypeAlign(llvm::getLoadStoreType(&access)));
  }
}

void NarrowVectorAccesses(llvm::Function& function) {
  for (llvm::StoreInst* store : AllOf<llvm::StoreInst>(function)) {
    if (IsSharedVector(store)) NarrowStore(store);
  }
  for (llvm::LoadInst* load : AllOf<llvm::LoadInst>(function)) {
    if (IsSharedVector(load)) NarrowLoad(load);
  }
}

void ExpandCopies(llvm::Function& function) {
  for (llvm::MemIntrinsic* copy : AllOf<llvm::MemIntrinsic>(function)) {
    CopyExpander(copy).Run();
    copy->eraseFromParent();
  }
}

void EmitLoop(llvm::IRBuilder<>& builder, llvm::Value* count, llvm::function_ref<void(llvm::Value* index)> body) {
  const llvm::DebugLoc location = builder.getCurrentDebugLocation();
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* after = before->splitBasicBlock(builder.GetInsertPoint());
  auto* test = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent(), after);
  auto* turn = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, test);
  builder.SetInsertPoint(test);
  llvm::PHINode* index = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.CreateCondBr(builder.CreateICmpULT(index, count), turn, after);
  builder.SetInsertPoint(turn);
  body(index);
  index->addIncoming(builder.getInt64(0), before);
  index->addIncoming(builder.CreateAdd(index, builder.getInt64(1)), turn);
  builder.CreateBr(test);
  builder.SetInsertPoint(after, after->begin());
  builder.SetCurrentDebugLocation(location);
}

}  // namespace cltape::engine
