// How undefined bits spread. Bits are followed exactly through moves, masks and shifts. Arithmetic keeps them where
// they are, and any other operation makes the whole lane undefined.
#include "engine/compile/instrument/translator.h"

namespace cltape::engine {
namespace {

bool IsZero(const llvm::Value* value) {
  const auto* constant = dyn_cast<llvm::Constant>(value);
  return constant != nullptr && constant->isNullValue();
}

}  // namespace

Translator::Tracked Translator::Defined(llvm::Value* value) {
  return {value, llvm::Constant::getNullValue(UnsetTypeOf(value->getType())), b_.getInt64(0)};
}

bool Translator::IsDefined(const Tracked& tracked) { return IsZero(tracked.unset); }

llvm::Value* Translator::AnyUnset(const Tracked& tracked) {
  if (IsDefined(tracked)) return b_.getFalse();
  return b_.CreateIsNotNull(tracked.unset->getType()->isVectorTy() ? b_.CreateOrReduce(tracked.unset) : tracked.unset);
}

llvm::Value* Translator::OriginIfUnset(const Tracked& tracked) {
  return IsDefined(tracked) ? b_.getInt64(0) : b_.CreateSelect(AnyUnset(tracked), tracked.origin, b_.getInt64(0));
}

// That of the first which has unset bits.
llvm::Value* Translator::OriginOf(llvm::ArrayRef<Tracked> operands, bool computed) {
  llvm::Value* chosen = nullptr;
  for (const Tracked& operand : llvm::reverse(operands)) {
    if (!IsDefined(operand))
      chosen = chosen != nullptr ? b_.CreateSelect(AnyUnset(operand), operand.origin, chosen) : operand.origin;
  }
  if (chosen == nullptr) return b_.getInt64(0);
  return computed ? b_.CreateOr(chosen, origin::kComputed) : chosen;
}

llvm::Value* Translator::OriginAtRead(llvm::Value* origin, uint32_t site) {
  return b_.CreateSelect(b_.CreateIsNull(b_.CreateTrunc(origin, b_.getIntNTy(origin::kVariableShift))),
                         b_.CreateOr(origin, uint64_t{site} << origin::kNumberShift), origin);
}

llvm::Value* Translator::Either(llvm::Value* one, llvm::Value* other) {
  return IsZero(one) ? other : IsZero(other) ? one : b_.CreateOr(one, other);
}

// Unset bits for a `result`: all of each lane in which the operand has any, or all lanes if they don't correspond.
llvm::Value* Translator::Spread(const Tracked& operand, llvm::Type* result) {
  llvm::Type* type = UnsetTypeOf(result);
  if (IsDefined(operand)) return llvm::Constant::getNullValue(type);
  if (type->isVectorTy() && LanesOf(operand.unset->getType()) == LanesOf(type))
    return b_.CreateSExt(b_.CreateIsNotNull(operand.unset), type);
  return b_.CreateSelect(AnyUnset(operand), llvm::Constant::getAllOnesValue(type), llvm::Constant::getNullValue(type));
}

Translator::Tracked Translator::ByLane(llvm::Value* result, llvm::ArrayRef<Tracked> operands) {
  Tracked tracked = Defined(result);
  for (const Tracked& operand : operands) tracked.unset = Either(tracked.unset, Spread(operand, result->getType()));
  tracked.origin = OriginOf(operands, true);
  return tracked;
}

void Translator::RequireDefined(const Tracked& tracked, Operation use) {
  Unless(b_.CreateNot(AnyUnset(tracked)), [&] {
    CallHook(offsetof(Hooks, undefined), b_.getVoidTy(), {b_.getInt32(NewSite({use})), tracked.origin});
  });
}

// The same instruction, with these operands of the same types.
llvm::Value* Translator::Compute(const llvm::Instruction& source, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Instruction* copy = source.clone();
  copy->dropUnknownNonDebugMetadata();
  copy->dropPoisonGeneratingAnnotations();
  copy->setDebugLoc({});
  for (const auto [index, operand] : llvm::enumerate(operands)) copy->setOperand(index, operand);
  return b_.Insert(copy);
}

Translator::Tracked Translator::TranslateBinary(llvm::BinaryOperator& instruction, Tracked left, Tracked right) {
  using Op = llvm::Instruction;
  const Op::BinaryOps code = instruction.getOpcode();
  llvm::Type* type = instruction.getType();
  // These would trap. OpenCL C leaves their results open.
  if (instruction.isIntDivRem()) {
    llvm::Value* traps = b_.CreateIsNull(right.value);
    if (code == Op::SDiv || code == Op::SRem) {
      llvm::Value* least = llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
      llvm::Value* by_minus_one = b_.CreateICmpEQ(right.value, llvm::Constant::getAllOnesValue(type));
      traps = b_.CreateOr(traps, b_.CreateAnd(by_minus_one, b_.CreateICmpEQ(left.value, least)));
    }
    right.value = b_.CreateSelect(traps, llvm::ConstantInt::get(type, 1), right.value);
  }
  llvm::Value* value = b_.CreateBinOp(code, left.value, right.value);
  if (IsDefined(left) && IsDefined(right)) return Defined(value);
  if (instruction.isIntDivRem()) return ByLane(value, {left, right});
  llvm::Value* unset = Either(left.unset, right.unset);
  if (instruction.isShift()) {
    unset = Either(b_.CreateBinOp(code, left.unset, right.value), Spread(right, type));
  } else if (code == Op::And || code == Op::Or || code == Op::Mul) {
    // A defined 0, or for `|` a defined 1, decides the result alone.
    for (const Tracked& side : {left, right}) {
      llvm::Value* open = Either(code == Op::Or ? b_.CreateNot(side.value) : side.value, side.unset);
      unset = b_.CreateAnd(unset, code == Op::Mul ? b_.CreateSExt(b_.CreateIsNotNull(open), type) : open);
    }
    // A factor moves bits upwards, and leaves those below its lowest 1 at 0.
    if (code == Op::Mul && (isa<llvm::Constant>(left.value) || isa<llvm::Constant>(right.value))) {
      llvm::Value* factor = isa<llvm::Constant>(left.value) ? left.value : right.value;
      unset = b_.CreateMul(unset, b_.CreateAnd(factor, b_.CreateNeg(factor)));
    }
  }
  return {value, unset, OriginOf({left, right}, true)};
}

Translator::Tracked Translator::TranslateCast(llvm::CastInst& instruction, const Tracked& operand) {
  using Op = llvm::Instruction;
  const Op::CastOps code = instruction.getOpcode();
  llvm::Type* type = TypeOf(instruction.getType());
  if (code == Op::AddrSpaceCast || instruction.getSrcTy() == instruction.getDestTy()) return operand;
  if (code == Op::PtrToInt || code == Op::IntToPtr)
    return AsLoaded(Resized(AsStored(operand), StoredTypeOf(instruction.getType())), instruction.getType());
  llvm::Value* value = b_.CreateCast(code, operand.value, type);
  if (instruction.isIntegerCast() || code == Op::BitCast)
    return {value, b_.CreateCast(code, operand.unset, UnsetTypeOf(type)), OriginOf(operand, code != Op::BitCast)};
  return ByLane(code == Op::FPToSI || code == Op::FPToUI ? b_.CreateFreeze(value) : value, operand);
}

Translator::Tracked Translator::TranslateSelect(const Tracked& condition, const Tracked& one, const Tracked& other) {
  const auto choose = [&](llvm::Value* a, llvm::Value* b) {
    return a == b ? a : b_.CreateSelect(condition.value, a, b);
  };
  Tracked chosen = {
      choose(one.value, other.value), choose(one.unset, other.unset),
      condition.value->getType()->isVectorTy() ? OriginOf({one, other}, false) : choose(one.origin, other.origin),
      choose(one.object, other.object)};
  if (IsDefined(condition)) return chosen;
  chosen.unset = Either(chosen.unset, Spread(condition, chosen.value->getType()));
  chosen.origin = b_.CreateSelect(AnyUnset(condition), OriginOf(condition, true), chosen.origin);
  return chosen;
}

Translator::Tracked Translator::TranslateValue(llvm::Instruction& instruction) {
  llvm::SmallVector<Tracked, 3> in;
  for (llvm::Value* operand : instruction.operands()) in.push_back(Get(operand));
  if (auto* binary = dyn_cast<llvm::BinaryOperator>(&instruction)) return TranslateBinary(*binary, in[0], in[1]);
  if (auto* conversion = dyn_cast<llvm::CastInst>(&instruction)) return TranslateCast(*conversion, in[0]);
  if (isa<llvm::SelectInst>(instruction)) return TranslateSelect(in[0], in[1], in[2]);
  if (isa<llvm::FreezeInst>(instruction)) return in[0];
  if (const auto* comparison = dyn_cast<llvm::CmpInst>(&instruction)) {
    for (Tracked& operand : in) operand = AsStored(operand);
    llvm::Value* left = in[0].value;
    llvm::Value* right = in[1].value;
    Tracked result = ByLane(b_.CreateCmp(comparison->getPredicate(), left, right), in);
    if (!IsDefined(result) && comparison->isIntPredicate() && comparison->isEquality()) {
      llvm::Value* known = b_.CreateNot(Either(in[0].unset, in[1].unset));
      result.unset = b_.CreateAnd(result.unset, b_.CreateIsNull(b_.CreateAnd(b_.CreateXor(left, right), known)));
    }
    return result;
  }
  if (const auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    // Lanes that the mask leaves open are never looked at, but their unset bits would be.
    llvm::SmallVector<int> mask(shuffle->getShuffleMask());
    llvm::SmallVector<llvm::Constant*> kept;
    for (int& lane : mask) {
      kept.push_back(b_.getInt1(lane >= 0));
      lane = std::max(lane, 0);
    }
    llvm::Value* unset = b_.CreateShuffleVector(in[0].unset, in[1].unset, mask);
    unset = b_.CreateAnd(unset, b_.CreateSExt(llvm::ConstantVector::get(kept), unset->getType()));
    return {b_.CreateShuffleVector(in[0].value, in[1].value, mask), unset, OriginOf(in, false)};
  }
  if (isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
    RequireDefined(in.back(), Operation::kAddress);
    llvm::Value* lane = b_.CreateZExt(in.back().value, word_);
    llvm::Value* inside = b_.CreateICmpULT(lane, b_.getInt64(LanesOf(in[0].value->getType())));
    Unless(inside,
           [&] { CallHook(offsetof(Hooks, trap), b_.getVoidTy(), {b_.getInt32(NewSite({Operation::kAddress}))}); });
    lane = b_.CreateSelect(inside, lane, b_.getInt64(0));
    if (in.size() == 2)
      return {b_.CreateExtractElement(in[0].value, lane), b_.CreateExtractElement(in[0].unset, lane), in[0].origin};
    return {b_.CreateInsertElement(in[0].value, in[1].value, lane),
            b_.CreateInsertElement(in[0].unset, in[1].unset, lane), OriginOf({in[1], in[0]}, false)};
  }
  if (!isa<llvm::UnaryOperator, llvm::ExtractValueInst>(instruction) ||
      TypeOf(instruction.getType()) != instruction.getType())
    throw Unsupported(std::string("LLVM's instruction ") + instruction.getOpcodeName());
  return ByLane(Compute(instruction, in[0].value), in);
}

}  // namespace cltape::engine
