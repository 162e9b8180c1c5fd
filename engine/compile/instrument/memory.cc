// Pointers, variables, loads and stores. The usual case of an access is checked in line, and the runtime gets any
// other.
#include <llvm/IR/CFG.h>

#include "engine/compile/instrument/translator.h"
#include "engine/compile/prepare/accesses.h"

namespace cltape::engine {
namespace {

// So many bytes of private memory share an origin.
uint32_t SlotSize(uint32_t granule) { return std::max(4U, granule); }

uint64_t BytesOfSlots(uint64_t size, uint32_t granule) {
  return llvm::divideCeil(size, SlotSize(granule)) * sizeof(uint64_t);
}

// A load that is not of an aligned vector, such as vload4's, names all its lanes.
uint64_t UnusedLanes(const llvm::Instruction& load, bool is_aligned) {
  const uint64_t used = UsedLanes(&load);
  return used == 0 || is_aligned ? ~used & llvm::maskTrailingOnes<uint64_t>(LanesOf(load.getType())) : 0;
}

}  // namespace

Translator::Tracked Translator::PointerTo(llvm::Value* object, std::optional<uint64_t> size) {
  Tracked pointer = Defined(b_.getInt64(0));
  Bounds& bounds = bounds_.emplace_back(LoadBounds(object, true));
  if (size) bounds.size = b_.getInt64(*size);
  pointer.object = object;
  pointer.bounds = &bounds;
  return pointer;
}

Translator::Tracked Translator::LaunchObject(size_t index, std::optional<uint64_t> size) {
  llvm::Value* objects = LoadFixed(pointer_, context_, offsetof(Context, objects));
  return PointerTo(LoadFixed(pointer_, objects, index * sizeof(Object*)), size);
}

Translator::Bounds Translator::LoadBounds(llvm::Value* object, bool fixed) {
  const auto load = [&](llvm::Type* type, size_t offset) {
    return fixed ? LoadFixed(type, object, offset) : b_.CreateLoad(type, b_.CreatePtrAdd(object, b_.getInt64(offset)));
  };
  return {load(pointer_, offsetof(Object, base)), load(word_, offsetof(Object, size)),
          load(word_, offsetof(Object, plain_size)), load(pointer_, offsetof(Object, unset)),
          load(pointer_, offsetof(Object, cells))};
}

llvm::Value* Translator::AddressOf(const Tracked& pointer) {
  if (pointer.object == nowhere_) return pointer.value;
  llvm::Value* base = pointer.bounds != nullptr ? pointer.bounds->base : b_.CreateLoad(pointer_, pointer.object);
  return b_.CreateAdd(b_.CreatePtrToInt(base, word_), pointer.value);
}

// In memory, a pointer is a mere address.
Translator::Tracked Translator::AsStored(Tracked tracked) {
  if (tracked.object == nullptr) return tracked;
  return Resized({AddressOf(tracked), tracked.unset, tracked.origin}, StoredTypeOf(pointer_));
}

Translator::Tracked Translator::Resized(Tracked bits, llvm::Type* type) {
  if (bits.value->getType() == type) return bits;
  return {b_.CreateZExtOrTrunc(bits.value, type), b_.CreateZExtOrTrunc(bits.unset, type), bits.origin};
}

Translator::Tracked Translator::AsLoaded(Tracked bits, llvm::Type* source) {
  bits = Resized(bits, TypeOf(source));
  if (source->isPointerTy()) bits.object = nowhere_;
  return bits;
}

Translator::Tracked Translator::TranslateVariable(llvm::AllocaInst& variable) {
  const uint64_t size = layout_.getTypeAllocSize(variable.getAllocatedType());
  const PointerClasses::Class uses = kernel_.classes.Of(&variable);
  const auto allocate = [&](uint64_t bytes, llvm::Align alignment) {
    llvm::AllocaInst* room = b_.CreateAlloca(llvm::ArrayType::get(b_.getInt8Ty(), bytes));
    room->setAlignment(alignment);
    return room;
  };
  const llvm::Align alignment = std::max(variable.getAlign(), llvm::Align(uses.alignment));
  const Bounds& bounds = bounds_.emplace_back(Bounds{allocate(size, alignment), b_.getInt64(size), b_.getInt64(0),
                                                     allocate(size, alignment),
                                                     allocate(BytesOfSlots(size, uses.granule), llvm::Align(8))});
  llvm::Value* object = allocate(sizeof(Object), llvm::Align(alignof(Object)));
  const auto set = [&](size_t offset, llvm::Value* value) {
    b_.CreateStore(value, b_.CreatePtrAdd(object, b_.getInt64(offset)));
  };
  const auto marker =
      llvm::find_if(variable.users(), [](llvm::User* user) { return MarkerOf(user) == Marker::kUnsetVariable; });
  set(offsetof(Object, base), bounds.base);
  set(offsetof(Object, size), bounds.size);
  set(offsetof(Object, plain_size), bounds.plain_size);
  set(offsetof(Object, unset), bounds.unset);
  set(offsetof(Object, cells), bounds.cells);
  set(offsetof(Object, private_number),
      b_.getInt32(marker != variable.user_end() ? ConstantArgument(*cast<llvm::CallInst>(*marker), 1) + 1 : 1));
  set(offsetof(Object, slot_shift), b_.getInt8(llvm::Log2_32(SlotSize(uses.granule))));
  set(offsetof(Object, space), b_.getInt8(static_cast<uint8_t>(Space::kPrivate)));
  if (uses.lost) {
    if (escaped_ == nullptr)
      escaped_ = escaped_before_ = b_.CreateLoad(pointer_, InContext(offsetof(Context, escaped)));
    set(offsetof(Object, next), std::exchange(escaped_, object));
  }
  return {b_.getInt64(0), b_.getInt64(0), b_.getInt64(0), object, &bounds};
}

// The list is empty whenever the kernel's body starts or goes on.
void Translator::ListEscaped() {
  if (escaped_ != nullptr) b_.CreateStore(escaped_, InContext(offsetof(Context, escaped)));
}

void Translator::UnsetVariable(const llvm::CallInst& marker) {
  const Tracked variable = Get(marker.getArgOperand(0));
  for (llvm::Value* bytes : {variable.bounds->base, variable.bounds->unset})
    b_.CreateMemSet(bytes, b_.getInt8(0xff), variable.bounds->size, llvm::Align(1));
  const uint64_t size = cast<llvm::ConstantInt>(variable.bounds->size)->getZExtValue();
  b_.CreateMemSet(variable.bounds->cells, b_.getInt8(0),
                  BytesOfSlots(size, kernel_.classes.Of(marker.getArgOperand(0)).granule), llvm::Align(8));
}

Translator::Tracked Translator::TranslateElement(llvm::GetElementPtrInst& element) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> steps;
  llvm::APInt fixed(layout_.getIndexSizeInBits(0), 0);
  element.collectOffset(layout_, fixed.getBitWidth(), steps, fixed);
  Tracked pointer = Get(element.getPointerOperand());
  const auto add = [&](llvm::Value* bytes) {
    pointer.value = pointer.value == b_.getInt64(0) ? bytes : b_.CreateAdd(pointer.value, bytes);
  };
  for (const auto& [source, stride] : steps) {
    const Tracked index = Get(source);
    add(b_.CreateMul(b_.CreateSExtOrTrunc(index.value, word_), b_.getInt(stride.sext(64))));
    if (IsDefined(index)) continue;
    pointer.origin = OriginOf({pointer, index}, true);
    pointer.unset = Either(pointer.unset, b_.CreateSExtOrTrunc(index.unset, word_));
  }
  if (!fixed.isZero()) add(b_.getInt(fixed.sext(64)));
  return pointer;
}

Translator::Access Translator::AccessOf(llvm::Instruction& instruction) {
  llvm::Value* source = llvm::getLoadStorePointerOperand(&instruction);
  const PointerClasses::Class uses = kernel_.classes.Of(source);
  const bool writes = isa<llvm::StoreInst>(instruction);
  llvm::Type* type = StoredTypeOf(llvm::getLoadStoreType(&instruction));
  const uint32_t size = layout_.getTypeStoreSize(type);
  if (type->isAggregateType() || size > kLargestValue) throw Unsupported("a value of over 128 bytes");
  const Alignment alignment(instruction);
  Access access{.pointer = Get(source), .type = type, .size = size, .alignment = alignment, .granule = uses.granule};
  access.site =
      NewSite({.operation = writes ? Operation::kStore : Operation::kLoad,
               .padding = instruction.hasMetadata(kPaddingNote),
               .size = size,
               .alignment = alignment.whole,
               .skew = alignment.skew,
               .lane = type->isVectorTy() && !instruction.hasMetadata(kArrayNote) ? type->getScalarSizeInBits() / 8 : 0,
               .unused_lanes = writes ? 0 : UnusedLanes(instruction, alignment.whole >= size)});
  const std::optional<Space> space = isa<llvm::AllocaInst>(source) ? Space::kPrivate : uses.space();
  const bool fits_slots =
      size <= alignment.own || (alignment.own % SlotSize(uses.granule) == 0 && size % SlotSize(uses.granule) == 0);
  const bool has_few_cells = size / uses.granule <= cell::kMostInLine;
  access.has_cells = space == Space::kGlobal && uses.written;
  const bool in_line = tentative_               ? space == Space::kGlobal || (space == Space::kPrivate && fits_slots)
                       : access.has_cells       ? has_few_cells && !kernel_.facts.orders && SpendOnLongCheck()
                       : space == Space::kLocal ? has_few_cells && HasPlainLocalCells()
                                                : space == Space::kGlobal || fits_slots;
  if (space && in_line) PlaceInLine(access, *space);
  return access;
}

void Translator::PlaceInLine(Access& access, Space space) {
  if (access.pointer.object == nowhere_) return;
  access.space = space;
  access.bounds = access.pointer.bounds != nullptr ? *access.pointer.bounds : LoadBounds(access.pointer.object, false);
}

// Some checks take dozens of instructions. A kernel gets only so many of those in line, or its build would be slow.
bool Translator::SpendOnLongCheck() {
  constexpr uint32_t kMostLongChecks = 32;
  return kernel_.long_checks++ < kMostLongChecks;
}

// The start of each object is aligned for all that is done with it, or else its size here is 0.
llvm::Value* Translator::IsPlain(const Access& access, llvm::Value* size) {
  llvm::Value* slack = b_.getInt64(access.size - 1);
  llvm::Value* offset = access.pointer.value;
  llvm::Value* limit = b_.CreateSelect(b_.CreateICmpUGT(size, slack), b_.CreateSub(size, slack), b_.getInt64(0));
  llvm::Value* plain = b_.CreateICmpULT(offset, limit);
  if (const uint32_t low = access.alignment.whole - 1; low != 0)
    plain = b_.CreateAnd(plain, b_.CreateICmpEQ(b_.CreateAnd(offset, low), b_.getInt64(access.alignment.skew & low)));
  return IsDefined(access.pointer) ? plain : b_.CreateAnd(plain, b_.CreateNot(AnyUnset(access.pointer)));
}

llvm::Value* Translator::CheckedOffset(const Tracked& pointer) {
  if (IsDefined(pointer)) return pointer.value;
  RequireDefined(pointer, Operation::kAddress);
  return b_.CreateSelect(AnyUnset(pointer), b_.getInt64(kUndefinedOffset), pointer.value);
}

llvm::Value* Translator::LoadAt(llvm::Type* type, llvm::Value* base, const Access& access) {
  return b_.CreateAlignedLoad(type, b_.CreatePtrAdd(base, access.pointer.value), llvm::Align(1));
}

void Translator::StoreAt(llvm::Value* value, llvm::Value* base, const Access& access) {
  b_.CreateAlignedStore(value, b_.CreatePtrAdd(base, access.pointer.value), llvm::Align(1));
}

llvm::Value* Translator::SlotsOf(const Access& access, unsigned& count) {
  count = llvm::divideCeil(access.size, SlotSize(access.granule));
  return b_.CreateGEP(word_, access.bounds.cells,
                      b_.CreateLShr(access.pointer.value, llvm::Log2_32(SlotSize(access.granule))));
}

// The least among the slots that have unset bits. So private memory goes before global memory, which may be harmless.
llvm::Value* Translator::PrivateOrigin(const Access& access, llvm::Value* unset) {
  unsigned count = 0;
  llvm::Value* slots = SlotsOf(access, count);
  llvm::Value* stored = b_.CreateAlignedLoad(WithLanes(word_, count), slots, llvm::Align(8));
  if (count > 1 && access.size % count == 0) {
    llvm::Value* parts = b_.CreateBitCast(unset, WithLanes(b_.getIntNTy(access.size / count * 8), count));
    stored = b_.CreateSelect(b_.CreateIsNull(parts), llvm::Constant::getAllOnesValue(stored->getType()), stored);
  }
  if (count > 1) stored = b_.CreateIntMinReduce(stored);
  llvm::Value* variable = b_.CreateLoad(
      b_.getInt32Ty(), b_.CreatePtrAdd(access.pointer.object, b_.getInt64(offsetof(Object, private_number))));
  return b_.CreateSelect(b_.CreateIsNull(stored), b_.CreateShl(b_.CreateZExt(variable, word_), origin::kVariableShift),
                         stored);
}

void Translator::PassValue(const Tracked& tracked) {
  b_.CreateAlignedStore(tracked.value, InContext(offsetof(Context, value)), llvm::Align(1));
  if (!IsDefined(tracked)) b_.CreateAlignedStore(tracked.unset, InContext(offsetof(Context, unset)), llvm::Align(1));
}

Translator::Tracked Translator::TakeValue(llvm::Type* type, llvm::Value* origin) {
  Tracked tracked = Defined(b_.CreateAlignedLoad(type, InContext(offsetof(Context, value)), llvm::Align(1)));
  llvm::Value* unset = b_.CreateAlignedLoad(UnsetTypeOf(type), InContext(offsetof(Context, unset)), llvm::Align(1));
  return {tracked.value, b_.CreateSelect(b_.CreateIsNull(origin), tracked.unset, unset), origin};
}

Translator::Tracked Translator::LoadInLine(const Access& access, llvm::BasicBlock* otherwise) {
  if (access.has_cells) {
    ClaimGlobalCells(access, cell::kRead, b_.getTrue(), otherwise);
  } else if (tentative_ && access.space == Space::kGlobal) {
    Unless(IsPlain(access, access.bounds.plain_size),
           [&] { ClaimGlobalCells(access, cell::kRead, b_.getTrue(), otherwise); });
  } else {
    GoOnIf(IsPlain(access, access.space == Space::kGlobal ? access.bounds.plain_size : access.bounds.size), otherwise);
  }
  Tracked loaded = Defined(LoadAt(access.type, access.bounds.base, access));
  if (access.space == Space::kGlobal) return loaded;
  Tracked with_bits = {loaded.value, LoadAt(loaded.unset->getType(), access.bounds.unset, access)};
  if (access.space == Space::kLocal) {
    ClaimLocalCells(access, cell::kRead, b_.CreateNot(AnyUnset(with_bits)), otherwise);
    return loaded;
  }
  with_bits.origin = OriginAtRead(PrivateOrigin(access, with_bits.unset), access.site);
  return with_bits;
}

void Translator::StoreInLine(const Access& access, const Tracked& value, llvm::BasicBlock* otherwise) {
  if (access.has_cells) {
    ClaimGlobalCells(access, cell::kWrite, b_.CreateNot(AnyUnset(value)), otherwise);
    return StoreAt(value.value, access.bounds.base, access);
  }
  GoOnIf(IsPlain(access, access.bounds.size), otherwise);
  llvm::Value* unset = value.unset;
  if (access.space == Space::kLocal) {
    ClaimLocalCells(access, cell::kWrite, b_.CreateNot(AnyUnset(value)), otherwise);
    unset = llvm::Constant::getNullValue(unset->getType());
  } else if (!IsDefined(value)) {
    Unless(b_.CreateNot(AnyUnset(value)), [&] {
      unsigned count = 0;
      llvm::Value* slots = SlotsOf(access, count);
      b_.CreateAlignedStore(count == 1 ? value.origin : b_.CreateVectorSplat(count, value.origin), slots,
                            llvm::Align(8));
    });
  }
  StoreAt(value.value, access.bounds.base, access);
  StoreAt(unset, access.bounds.unset, access);
}

// `in_line` gets the block to leave for if the access is not the usual one.
Translator::Tracked Translator::InLineOrNot(bool tries_in_line, llvm::function_ref<Tracked(llvm::BasicBlock*)> in_line,
                                            llvm::function_ref<Tracked()> in_runtime) {
  if (!tries_in_line) return in_runtime();
  llvm::BasicBlock* aside = NewBlock();
  Tracked result = in_line(aside);
  if (llvm::pred_empty(aside)) {
    aside->eraseFromParent();
    return result;
  }
  llvm::BasicBlock* usual_end = b_.GetInsertBlock();
  llvm::BasicBlock* next = NewBlock();
  next->moveAfter(usual_end);
  b_.CreateBr(next);
  b_.SetInsertPoint(aside);
  const Tracked rare = in_runtime();
  llvm::BasicBlock* rare_end = b_.GetInsertBlock();
  b_.CreateBr(next);
  b_.SetInsertPoint(next);
  if (result.value == nullptr) return result;
  for (const auto part : {&Tracked::value, &Tracked::unset, &Tracked::origin}) {
    llvm::PHINode* node = b_.CreatePHI((result.*part)->getType(), 2);
    node->addIncoming(std::exchange(result.*part, node), usual_end);
    node->addIncoming(rare.*part, rare_end);
  }
  return result;
}

Translator::Tracked Translator::TranslateLoad(llvm::LoadInst& load) {
  const Access access = AccessOf(load);
  const auto in_line = [&](llvm::BasicBlock* otherwise) { return LoadInLine(access, otherwise); };
  const auto in_runtime = [&] {
    return TakeValue(access.type,
                     CallHook(offsetof(Hooks, load), word_,
                              {access.pointer.object, CheckedOffset(access.pointer), b_.getInt32(access.site)}));
  };
  return AsLoaded(InLineOrNot(access.space.has_value(), in_line, in_runtime), load.getType());
}

void Translator::TranslateStore(llvm::StoreInst& store) {
  const Tracked value =
      Resized(AsStored(Get(store.getValueOperand())), StoredTypeOf(store.getValueOperand()->getType()));
  const Access access = AccessOf(store);
  const auto in_line = [&](llvm::BasicBlock* otherwise) {
    StoreInLine(access, value, otherwise);
    return Tracked();
  };
  InLineOrNot(access.space.has_value(), in_line, [&] {
    llvm::Value* offset = CheckedOffset(access.pointer);
    PassValue(value);
    CallHook(offsetof(Hooks, store), b_.getVoidTy(),
             {access.pointer.object, offset, b_.getInt32(access.site), OriginIfUnset(value)});
    return Tracked();
  });
}

}  // namespace cltape::engine
