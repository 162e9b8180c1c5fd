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
        count_(LanesOf(llvm::getLoadStoreType(access))),
        alignment_(llvm::getLoadStoreAlignment(access)) {}

  llvm::LoadInst* Load(llvm::Value* first, unsigned count) {
    llvm::LoadInst* load = builder.CreateLoad(WithLanes(lane_, count), At(first));
    Align(*load, first);
    return load;
  }
  void Store(llvm::Value* first, llvm::Value* lanes) { Align(*builder.CreateStore(lanes, At(first)), first); }

  llvm::IRBuilder<> builder;

 private:
  // A lane that may be outside is picked from a vector of their numbers, and so gets that check.
  llvm::Value* At(llvm::Value* lane) {
    if (const auto* known = dyn_cast<llvm::ConstantInt>(lane); known == nullptr || known->getZExtValue() >= count_)
      lane = builder.Insert(llvm::ExtractElementInst::Create(
          builder.CreateStepVector(llvm::FixedVectorType::get(builder.getInt32Ty(), count_)), lane));
    return builder.CreateGEP(lane_, pointer_, lane);
  }

  void Align(llvm::Instruction& access, llvm::Value* lane) {
    const auto* known = dyn_cast<llvm::ConstantInt>(lane);
    const uint64_t size = lane_->getScalarSizeInBits() / 8;
    const uint64_t offset = (known != nullptr ? known->getZExtValue() : 1) * size;
    llvm::setLoadStoreAlignment(&access, llvm::commonAlignment(alignment_, offset));
    if (known == nullptr) return;
    const auto number = [&](uint32_t value) { return llvm::ConstantAsMetadata::get(builder.getInt32(value)); };
    const uint32_t needed = std::min(std::bit_ceil(count_ * size), alignment_.value());
    access.setMetadata(kLanesNote, llvm::MDNode::get(access.getContext(), {number(needed), number(offset)}));
  }

  llvm::Value* pointer_;
  llvm::Type* lane_;
  unsigned count_;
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
  if (mask.size() == 4 && LanesOf(shuffle.getOperand(0)->getType()) == 3 && mask[3] == 3 &&
      isa<llvm::UndefValue>(shuffle.getOperand(1)))
    return std::vector<unsigned>{0, 1, 2};
  if (!writes_back) return {};
  std::vector<unsigned> lanes;
  for (unsigned lane = 0; lane < mask.size(); ++lane) {
    if (mask[lane] != static_cast<int>(lane)) lanes.push_back(lane);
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

}  // namespace

llvm::Type* VariableTypeOf(const llvm::Value* pointer) {
  const llvm::Value* root = llvm::getUnderlyingObject(pointer);
  if (const auto* variable = dyn_cast<llvm::AllocaInst>(root)) return variable->getAllocatedType();
  return isa<llvm::GlobalVariable>(root) ? cast<llvm::GlobalVariable>(root)->getValueType() : nullptr;
}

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

void RestoreAlignments(llvm::Function& function) {
  const auto holds_structs = [](llvm::Type* type) {
    while (type->isArrayTy()) type = type->getArrayElementType();
    return type->isStructTy();
  };
  for (llvm::Instruction& access : llvm::instructions(function)) {
    if (!isa<llvm::LoadInst, llvm::StoreInst>(access)) continue;
    llvm::Type* type = VariableTypeOf(llvm::getLoadStorePointerOperand(&access));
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
