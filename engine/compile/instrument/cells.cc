// The usual accesses to memory that can have races. Each does what RaceCells::NextIfUsual() and the runtime would, or
// changes nothing and leaves for the runtime.
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "engine/compile/instrument/translator.h"

namespace cltape::engine {
namespace {

std::optional<llvm::AtomicRMWInst::BinOp> UpdateOf(Operation operation) {
  using enum llvm::AtomicRMWInst::BinOp;
  constexpr std::array kFromAdd = {Add, Sub, And, Or, Xor, Min, Max, UMin, UMax};
  if (operation == Operation::kExchange) return Xchg;
  const size_t place = static_cast<size_t>(operation) - static_cast<size_t>(Operation::kAdd);
  return place < kFromAdd.size() ? std::optional(kFromAdd[place]) : std::nullopt;
}

bool IncludesGroup(const llvm::Value* scope) {
  const auto* known = dyn_cast<llvm::ConstantInt>(scope);
  return known != nullptr && (known->getZExtValue() == kGroupScope || IsWide(known->getZExtValue()));
}

}  // namespace

// The cells of an access, and words that go with each of them. Those of discarded bytes are left as they are.
class Translator::Cells {
 public:
  Cells(llvm::IRBuilder<>& builder, const Access& access, const Site& site, llvm::Value* first)
      : b_(builder),
        count_(access.size / access.granule),
        place_(
            b_.CreateGEP(b_.getInt64Ty(), first, b_.CreateLShr(access.pointer.value, llvm::Log2_32(access.granule)))),
        found_(b_.CreateAlignedLoad(WithLanes(b_.getInt64Ty(), count_), place_, llvm::Align(8))),
        discarded_(DiscardedCells(b_.getContext(), site, access.granule, 1)) {}

  llvm::Value* place() const { return place_; }
  llvm::Value* found() const { return found_; }
  llvm::Value* Each(llvm::Value* word) const { return count_ == 1 ? word : b_.CreateVectorSplat(count_, word); }
  llvm::Value* Each(uint64_t number) const { return Each(b_.getInt64(number)); }
  llvm::Value* All(llvm::Value* truths) const {
    truths = b_.CreateOr(truths, discarded_);
    return count_ == 1 ? truths : b_.CreateAndReduce(truths);
  }
  void Set(llvm::Value* words) const {
    b_.CreateAlignedStore(b_.CreateSelect(discarded_, found_, words), place_, llvm::Align(8));
  }

 private:
  llvm::IRBuilder<>& b_;
  const unsigned count_;
  llvm::Value* const place_;
  llvm::Value* const found_;
  llvm::Constant* const discarded_;
};

llvm::Value* Translator::StampOf(llvm::Value* of_group, size_t member_of_item) {
  llvm::Value* number = b_.CreateZExt(LoadFixed(b_.getInt32Ty(), item_, member_of_item), word_);
  return b_.CreateAdd(of_group, b_.CreateShl(number, cell::kStampShift));
}

uint64_t Translator::MarkOf(const Access& access) const {
  return uint64_t{kernel_.facts.sites[access.site].mark} << cell::kMarkShift;
}

void Translator::ClaimLocalCells(const Access& access, uint64_t use, llvm::Value* usual, llvm::BasicBlock* otherwise) {
  const Cells cells(b_, access, kernel_.facts.sites[access.site], access.bounds.cells);
  llvm::Value* found = cells.found();
  llvm::Value* since = b_.CreateLoad(word_, local_since_);
  llvm::Value* stamp = cells.Each(StampOf(since, offsetof(Item, number)));
  const auto has = [&](llvm::Value* words, uint64_t mask, uint64_t bits) {
    return b_.CreateICmpEQ(b_.CreateAnd(words, cells.Each(mask)), cells.Each(bits));
  };

  llvm::Value* old = b_.CreateICmpULT(found, cells.Each(since));
  llvm::Value* foreign = b_.CreateICmpUGE(b_.CreateXor(found, stamp), cells.Each(uint64_t{1} << cell::kStampShift));
  llvm::Value* spread = b_.CreateSelect(foreign, b_.CreateOr(found, cells.Each(cell::kByItems)), found);
  llvm::Value* free = b_.CreateOr(old, use == cell::kAtomic ? has(found, cell::kUse | cell::kAfterWrite, cell::kAtomic)
                                                            : has(spread, cell::kByItems, 0));
  if (use == cell::kRead) free = b_.CreateOr(free, has(found, cell::kUse, cell::kRead));
  GoOnIf(b_.CreateAnd(usual, cells.All(free)), otherwise);
  llvm::Value* own = b_.CreateOr(stamp, cells.Each(MarkOf(access) | use));
  cells.Set(use == cell::kWrite ? own : b_.CreateSelect(old, own, spread));
}

// For bytes in one page that this thread holds, and that nobody else has used in this launch. A read must find them
// defined, and a write makes them so. Tentative code leaves that to its row.
void Translator::ClaimGlobalCells(const Access& access, uint64_t use, llvm::Value* usual, llvm::BasicBlock* otherwise) {
  if (tentative_) {
    GoOnIf(b_.CreateAnd(usual, b_.CreateNot(AnyUnset(access.pointer))), otherwise);
    llvm::CallInst* claimed = CallMarker(
        b_, Marker::kClaim, b_.getInt32Ty(),
        {access.pointer.object, access.pointer.value, b_.getInt32(access.site), b_.getInt32(access.granule)});
    claimed->setCannotMerge();
    return GoOnIf(b_.CreateIsNotNull(claimed), otherwise);
  }
  const auto load = [&](llvm::Type* type, llvm::Value* from, size_t offset) {
    return b_.CreateLoad(type, b_.CreatePtrAdd(from, b_.getInt64(offset)));
  };
  llvm::Value* facts = load(pointer_, access.pointer.object, offsetof(Object, usual));
  llvm::Value* size = load(word_, facts, offsetof(UsualAccess, size_in_line) + use * sizeof(uint64_t));
  GoOnIf(b_.CreateAnd(usual, IsPlain(access, size)), otherwise);

  llvm::Value* at = b_.CreateAdd(load(word_, facts, offsetof(UsualAccess, in_pages)), access.pointer.value);
  llvm::Value* in_page = b_.CreateAnd(at, page::kSize - 1);
  // Other threads may change these words, but not while this one holds the page.
  const auto of_page = [&](size_t table) {
    llvm::LoadInst* word = b_.CreateLoad(
        word_, b_.CreateGEP(word_, load(pointer_, facts, table), b_.CreateLShr(at, llvm::Log2_64(page::kSize))));
    word->setAtomic(llvm::AtomicOrdering::Monotonic);
    return word;
  };
  llvm::Value* holds =
      b_.CreateICmpEQ(of_page(offsetof(UsualAccess, leases)), load(word_, context_, offsetof(Context, token)));
  if (access.size > access.alignment.own)
    holds = b_.CreateAnd(holds, b_.CreateICmpULE(in_page, b_.getInt64(page::kSize - access.size)));
  GoOnIf(holds, otherwise);

  llvm::Value* state = of_page(offsetof(UsualAccess, states));
  llvm::Value* is_defined = b_.CreateICmpEQ(state, b_.getInt64(page::kDefined));
  GoOnIf(b_.CreateOr(is_defined, b_.CreateICmpUGT(state, b_.getInt64(page::kExposed))), otherwise);
  llvm::Value* bits = b_.CreateSelect(is_defined, InContext(offsetof(Context, no_bits)),
                                      b_.CreateIntToPtr(b_.CreateAdd(state, in_page), pointer_));
  llvm::Type* bits_type = UnsetTypeOf(access.type);

  const Cells cells(b_, access, kernel_.facts.sites[access.site], load(pointer_, facts, offsetof(UsualAccess, cells)));
  llvm::Value* stamp = StampOf(load(word_, context_, offsetof(Context, global_now)), offsetof(Item, in_global));
  llvm::Value* own = cells.Each(b_.CreateAdd(stamp, b_.getInt64(MarkOf(access) | use)));
  llvm::Value* old =
      b_.CreateICmpULT(cells.found(), cells.Each(load(word_, context_, offsetof(Context, global_since))));
  llvm::Value* alone =
      b_.CreateIsNull(b_.CreateAnd(b_.CreateXor(cells.found(), own), cells.Each(cell::kTellsOfOthers)));
  llvm::Value* free = cells.All(b_.CreateOr(old, alone));
  if (use == cell::kRead)
    free = b_.CreateAnd(free, b_.CreateNot(AnyUnset({.unset = b_.CreateAlignedLoad(bits_type, bits, llvm::Align(1))})));
  GoOnIf(free, otherwise);

  cells.Set(use == cell::kWrite ? own : b_.CreateSelect(old, own, cells.found()));
  if (use == cell::kWrite) b_.CreateAlignedStore(llvm::Constant::getNullValue(bits_type), bits, llvm::Align(1));
  FetchAhead(b_, cells.place(), cell::kAhead * sizeof(uint64_t));
  FetchAhead(b_, b_.CreatePtrAdd(access.bounds.base, access.pointer.value), cell::kAhead * access.size);
}

Translator::Tracked Translator::TranslateAtomic(llvm::CallInst& call) {
  const auto argument = [&](unsigned index) { return Get(call.getArgOperand(index)); };
  const uint32_t size = call.getType()->getScalarSizeInBits() / 8;
  const auto operation = static_cast<Operation>(ConstantArgument(call, 3));
  const PointerClasses::Class uses = kernel_.classes.Of(call.getArgOperand(0));
  const Tracked operands = ByLane(argument(1).value, {argument(1), argument(2)});
  Access access{.pointer = argument(0),
                .type = call.getType(),
                .size = size,
                .alignment = Alignment(size),
                .granule = uses.granule,
                .site = NewSite({.operation = operation, .size = size, .alignment = size})};
  const std::optional<llvm::AtomicRMWInst::BinOp> update = UpdateOf(operation);
  if (update && IncludesGroup(call.getArgOperand(5)) && uses.space() == Space::kLocal && uses.granule == size &&
      HasPlainLocalCells() && !tentative_)
    PlaceInLine(access, Space::kLocal);

  const auto in_line = [&](llvm::BasicBlock* otherwise) {
    GoOnIf(IsPlain(access, access.bounds.size), otherwise);
    llvm::Value* old = LoadAt(access.type, access.bounds.base, access);
    llvm::Value* unusual =
        b_.CreateOr({b_.CreateIsNotNull(LoadAt(access.type, access.bounds.unset, access)), AnyUnset(operands),
                     b_.CreateIsNotNull(b_.CreateLoad(word_, InContext(offsetof(Context, sees_atomics))))});
    ClaimLocalCells(access, cell::kAtomic, b_.CreateNot(unusual), otherwise);
    StoreAt(llvm::buildAtomicRMWValue(update.value(), b_, old, operands.value), access.bounds.base, access);
    return Defined(old);
  };
  return InLineOrNot(access.space.has_value(), in_line, [&] {
    return TakeValue(call.getType(),
                     CallHook(offsetof(Hooks, atomic), word_,
                              {access.pointer.object, CheckedOffset(access.pointer), b_.getInt32(access.site),
                               OriginIfUnset(operands), b_.CreateZExt(argument(1).value, word_),
                               b_.CreateZExt(argument(2).value, word_), argument(4).value, argument(5).value}));
  });
}

}  // namespace cltape::engine
