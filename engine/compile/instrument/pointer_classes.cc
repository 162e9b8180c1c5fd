#include "engine/compile/instrument/pointer_classes.h"

#include <bit>

#include "engine/compile/prepare/built_ins.h"

namespace cltape::engine {
namespace {

uint32_t BitOf(Space space) { return 1U << static_cast<int>(space == Space::kConstant ? Space::kGlobal : space); }

bool IsRelaxed(const llvm::Value* order) {
  const auto* known = dyn_cast<llvm::ConstantInt>(order);
  return known != nullptr && known->getZExtValue() == kRelaxed;
}

bool IsSurelyWide(const llvm::Value* scope) {
  const auto* known = dyn_cast<llvm::ConstantInt>(scope);
  return known != nullptr && IsWide(known->getZExtValue());
}

}  // namespace

Alignment::Alignment(const llvm::Instruction& access)
    : own(std::min(std::bit_ceil<uint64_t>(access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access))),
                   llvm::getLoadStoreAlignment(&access).value())),
      whole(own) {
  if (const llvm::MDNode* lanes = access.getMetadata(kLanesNote)) {
    whole = NumberIn(*lanes, 0);
    skew = NumberIn(*lanes, 1);
  }
}

std::optional<Space> PointerClasses::Class::space() const {
  return std::has_single_bit(spaces) ? std::optional(static_cast<Space>(std::countr_zero(spaces))) : std::nullopt;
}

void PointerClasses::Class::Add(const Class& other) {
  spaces |= other.spaces;
  granule = std::min(granule, other.granule);
  alignment = std::max(alignment, other.alignment);
  read |= other.read;
  written |= other.written;
  loaded |= other.loaded;
  atomic |= other.atomic;
  lost |= other.lost;
}

PointerClasses::PointerClasses(llvm::Function& body) {
  for (const llvm::Argument& argument : body.args()) {
    if (!argument.getType()->isPointerTy()) continue;
    Note(&argument, {.spaces = BitOf(SpaceOf(&argument))});
    if (BitOf(SpaceOf(&argument)) == BitOf(Space::kGlobal)) escaped_.push_back(&argument);  // SVM can point to them.
  }
  const std::vector<llvm::Function*> functions = CalleesFirst(body);
  for (const llvm::GlobalVariable* global : GlobalsOf(functions)) {
    Note(global, {.spaces = BitOf(SpaceOf(global))});
    if (global->hasMetadata(kProgramVariableNote)) escaped_.push_back(global);
  }
  std::map<uint64_t, std::vector<const llvm::Value*>> atomics;  // By operation.
  for (llvm::Function* function : functions) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      Visit(instruction);
      if (MarkerOf(&instruction) != Marker::kAtomic) continue;
      const auto operation = static_cast<Operation>(ConstantArgument(cast<llvm::CallInst>(instruction), 3));
      atomics[static_cast<uint64_t>(operation == Operation::kSubtract ? Operation::kAdd : operation)].push_back(
          instruction.getOperand(0));
    }
  }
  JoinLostPointers();

  sets_.compress();
  classes_.resize(sets_.getNumClasses());
  for (const auto& [pointer, does] : accesses_) classes_[sets_[pointer]].Add(does);
  const auto is_global = [](const Class& one) { return (one.spaces & BitOf(Space::kGlobal)) != 0; };
  for (const Class& one : classes_) {
    serial_ |= is_global(one) && one.atomic && one.loaded;
    searches_ |= is_global(one) && one.lost && (one.read || one.written);
  }
  for (const llvm::Value* pointer : ordered_) serial_ |= is_global(Of(pointer));
  // Each operation commutes with itself, but not with another.
  std::map<unsigned, uint64_t> operations;
  for (const auto& [operation, pointers] : atomics) {
    for (const llvm::Value* pointer : pointers)
      serial_ |= is_global(Of(pointer)) &&
                 operations.try_emplace(sets_[nodes_[pointer]], operation).first->second != operation;
  }
  serial_ |= orders_;
}

PointerClasses::Class PointerClasses::Of(const llvm::Value* pointer) const {
  const auto node = nodes_.find(pointer);
  return node != nodes_.end() ? classes_[sets_[node->second]] : Class();
}

unsigned PointerClasses::Node(const llvm::Value* pointer) {
  const unsigned node = nodes_.try_emplace(pointer, nodes_.size()).first->second;
  sets_.grow(node + 1);
  return node;
}

// Null leads to no object, and so makes no two classes one.
void PointerClasses::Join(const llvm::Value* one, const llvm::Value* other) {
  if (!other->getType()->isPointerTy() || isa<llvm::ConstantData>(other)) return;
  const unsigned first = Node(one);
  sets_.join(first, Node(other));
}

void PointerClasses::Visit(const llvm::Instruction& instruction) {
  const bool is_pointer = instruction.getType()->isPointerTy();
  if (isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
    const bool loads = isa<llvm::LoadInst>(instruction);
    llvm::Type* type = llvm::getLoadStoreType(&instruction);
    const uint32_t size = instruction.getDataLayout().getTypeStoreSize(type);
    const Alignment alignment(instruction);
    Note(llvm::getLoadStorePointerOperand(&instruction),
         {.granule = std::min(alignment.own, 1U << std::countr_zero(size)),
          .alignment = alignment.whole,
          .read = loads,
          .written = !loads,
          .loaded = loads});
    if (type->isPointerTy()) loads ? lost_.push_back(&instruction) : escaped_.push_back(instruction.getOperand(0));
  } else if (const auto* call = dyn_cast<llvm::CallInst>(&instruction)) {
    VisitCall(*call);
  } else if (isa<llvm::AllocaInst>(instruction)) {
    Note(&instruction, {.spaces = BitOf(Space::kPrivate)});
  } else if (isa<llvm::PtrToIntInst>(instruction)) {
    escaped_.push_back(instruction.getOperand(0));
  } else if (isa<llvm::IntToPtrInst>(instruction)) {
    lost_.push_back(&instruction);
  } else if (is_pointer || isa<llvm::ReturnInst>(instruction)) {
    const llvm::Value* result = is_pointer ? &instruction : static_cast<const llvm::Value*>(instruction.getFunction());
    for (const llvm::Value* operand : instruction.operands()) Join(result, operand);
  }
}

void PointerClasses::VisitCall(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (IsOwn(callee)) {
    for (const llvm::Argument& parameter : callee->args()) Join(&parameter, call.getArgOperand(parameter.getArgNo()));
    if (call.getType()->isPointerTy()) Join(&call, callee);
  } else if (MarkerOf(&call) == Marker::kRead || BuiltInName(call).starts_with("__to_")) {
    Join(&call, call.getArgOperand(0));
    if (MarkerOf(&call) == Marker::kNone) Note(&call, {.read = true});  // So that a lost pointer finds its object.
  } else if (BuiltInName(call) == "get_fence") {
    Note(call.getArgOperand(0), {.read = true});
  } else if (MarkerOf(&call) == Marker::kAtomic) {
    const auto operation = static_cast<Operation>(ConstantArgument(call, 3));
    Note(call.getArgOperand(0), {.granule = call.getType()->getScalarSizeInBits() / 8,
                                 .read = true,
                                 .written = operation != Operation::kAtomicLoad,
                                 .atomic = true});
    if (!call.use_empty() || operation < Operation::kAdd || !IsSurelyWide(call.getArgOperand(5)))
      ordered_.push_back(call.getArgOperand(0));
    orders_ |= !IsRelaxed(call.getArgOperand(4));
  } else if (const uint32_t size = AsyncCopyElementSize(call)) {
    Note(call.getArgOperand(0), {.granule = size, .written = true});
    Note(call.getArgOperand(1), {.granule = size, .read = true, .loaded = true});
  } else {
    orders_ |= BuiltInName(call) == "atomic_work_item_fence" && !IsRelaxed(call.getArgOperand(1));
    serial_ |= BuiltInName(call) == "printf";
  }
}

// A lost pointer that is followed may lead to any object of its address space whose address has escaped.
void PointerClasses::JoinLostPointers() {
  llvm::DenseSet<unsigned> followed;
  for (const Access& access : accesses_) {
    if (access.does.read || access.does.written) followed.insert(sets_.findLeader(access.pointer));
  }
  std::erase_if(lost_, [&](const llvm::Value* lost) { return !followed.contains(sets_.findLeader(Node(lost))); });
  const auto spaces_of = [](const llvm::Value* pointer) {
    return SpaceOf(pointer) == Space::kGeneric ? BitOf(Space::kGeneric) - 1 : BitOf(SpaceOf(pointer));
  };
  for (const Space space : {Space::kPrivate, Space::kGlobal, Space::kLocal}) {
    const llvm::Value* first = nullptr;
    for (const llvm::Value* lost : lost_) {
      if ((spaces_of(lost) & BitOf(space)) == 0) continue;
      if (first == nullptr) Note(first = lost, {.spaces = BitOf(space), .lost = true});
      Join(first, lost);
    }
    for (const llvm::Value* escaped : escaped_) {
      if (first != nullptr && (spaces_of(escaped) & BitOf(space)) != 0) Join(first, escaped);
    }
  }
}

}  // namespace cltape::engine
