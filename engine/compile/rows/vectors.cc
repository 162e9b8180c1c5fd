#include "engine/compile/rows/vectors.h"

#include <llvm/Analysis/VectorUtils.h>

namespace cltape::engine {

llvm::Value* RowVectors::Shuffle(llvm::Value* one, llvm::Value* other, unsigned lanes,
                                 llvm::function_ref<unsigned(unsigned, unsigned)> lane_for) {
  llvm::SmallVector<int, 64> mask;
  for (unsigned at = 0; at < kRow * lanes; ++at) mask.push_back(static_cast<int>(lane_for(at / lanes, at % lanes)));
  return b_.CreateShuffleVector(one, other != nullptr ? other : llvm::PoisonValue::get(one->getType()), mask);
}

llvm::Value* RowVectors::Repeat(llvm::Value* scalars, unsigned lanes) {
  return lanes == 1 ? scalars : Shuffle(scalars, nullptr, lanes, [](unsigned item, unsigned) { return item; });
}

llvm::Value* RowVectors::LaneNumbers(llvm::Type* number, unsigned lanes) {
  llvm::SmallVector<llvm::Constant*, 64> numbers;
  for (unsigned at = 0; at < kRow * lanes; ++at) numbers.push_back(llvm::ConstantInt::get(number, at % lanes));
  return llvm::ConstantVector::get(numbers);
}

llvm::Value* RowVectors::Spread(llvm::Value* first, int64_t stride) {
  llvm::Type* type = first->getType();
  if (type->isVectorTy()) return Shuffle(first, nullptr, LanesOf(type), [](unsigned, unsigned lane) { return lane; });
  if (stride == 0) return b_.CreateVectorSplat(kRow, first);
  llvm::SmallVector<llvm::Constant*, kRow> steps;
  for (int64_t item = 0; item < kRow; ++item)
    steps.push_back(llvm::ConstantInt::getSigned(type->isPointerTy() ? b_.getInt64Ty() : type, item * stride));
  return type->isPointerTy() ? b_.CreatePtrAdd(first, llvm::ConstantVector::get(steps))
                             : b_.CreateAdd(b_.CreateVectorSplat(kRow, first), llvm::ConstantVector::get(steps));
}

llvm::Value* RowVectors::Compute(const llvm::Instruction& source, llvm::ArrayRef<llvm::Value*> operands) {
  if (const auto* call = dyn_cast<llvm::CallInst>(&source)) return Call(*call, operands);
  if (isa<llvm::ShuffleVectorInst, llvm::ExtractElementInst, llvm::InsertElementInst>(source))
    return MoveLanes(source, operands);
  llvm::Instruction* copy = source.clone();
  copy->dropUnknownNonDebugMetadata();
  copy->dropPoisonGeneratingAnnotations();
  copy->mutateType(TypeFor(source.getType()));
  for (const auto [index, operand] : llvm::enumerate(operands)) copy->setOperand(index, operand);
  if (isa<llvm::SelectInst>(source) && !source.getOperand(0)->getType()->isVectorTy())
    copy->setOperand(0, Repeat(operands[0], LanesOf(source.getType())));
  return b_.Insert(copy);
}

llvm::Value* RowVectors::MoveLanes(const llvm::Instruction& source, llvm::ArrayRef<llvm::Value*> operands) {
  const unsigned lanes = LanesOf(source.getOperand(0)->getType());
  if (const auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(&source)) {
    return Shuffle(operands[0], operands[1], LanesOf(source.getType()), [&](unsigned item, unsigned lane) {
      const unsigned chosen = std::max(shuffle->getMaskValue(lane), 0);
      return (chosen / lanes * kRow + item) * lanes + chosen % lanes;
    });
  }
  llvm::Value* index = operands.back();
  llvm::Type* number = index->getType()->getScalarType();
  if (isa<llvm::InsertElementInst>(source)) {
    return b_.CreateSelect(b_.CreateICmpEQ(Repeat(index, lanes), LaneNumbers(number, lanes)),
                           Repeat(operands[1], lanes), operands[0]);
  }
  // With a constant index, only one of these stays.
  llvm::Value* found = nullptr;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    llvm::Value* own = Shuffle(operands[0], nullptr, 1, [&](unsigned item, unsigned) { return item * lanes + lane; });
    llvm::Value* is_it = b_.CreateICmpEQ(index, llvm::ConstantInt::get(index->getType(), lane));
    found = lane == 0 ? own : b_.CreateSelect(is_it, own, found);
  }
  return found;
}

llvm::Value* RowVectors::Call(const llvm::CallInst& call, llvm::ArrayRef<llvm::Value*> operands) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  const auto stays_scalar = [&](const llvm::Use& argument) {
    return llvm::isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo(), nullptr);
  };
  if (llvm::isTriviallyVectorizable(id) &&
      llvm::all_of(call.args(), [&](const llvm::Use& one) { return !stays_scalar(one) || isa<llvm::Constant>(one); })) {
    llvm::SmallVector<llvm::Value*, 3> arguments;
    for (const llvm::Use& one : call.args())
      arguments.push_back(stays_scalar(one) ? one : operands[one.getOperandNo()]);
    return b_.CreateIntrinsic(TypeFor(call.getType()), id, arguments);
  }
  llvm::SmallVector<llvm::Value*, kRow> results;
  for (unsigned item = 0; item < kRow; ++item) {
    auto* copy = cast<llvm::CallInst>(call.clone());
    for (llvm::Use& argument : copy->args()) {
      llvm::Value* all = operands[argument.getOperandNo()];
      const unsigned lanes = LanesOf(argument->getType());
      if (isa<llvm::Constant>(argument)) continue;
      argument = argument->getType()->isVectorTy()
                     ? b_.CreateShuffleVector(all, llvm::createSequentialMask(item * lanes, lanes, 0))
                     : b_.CreateExtractElement(all, item);
    }
    results.push_back(b_.Insert(copy));
  }
  if (call.getType()->isVectorTy()) return llvm::concatenateVectors(b_, results);
  llvm::Value* row = llvm::PoisonValue::get(TypeFor(call.getType()));
  for (const auto [item, result] : llvm::enumerate(results)) row = b_.CreateInsertElement(row, result, item);
  return row;
}

// The fewest integers that a value is moved as.
llvm::Type* RowVectors::WordsOf(llvm::Type* one) const {
  const unsigned bits = one->getPrimitiveSizeInBits();
  const unsigned word = 1U << std::countr_zero(bits | 64);
  return WithLanes(b_.getIntNTy(word), bits / word);
}

llvm::Value* RowVectors::AddressesOfWords(llvm::Type* words, llvm::Value* addresses) {
  const unsigned count = LanesOf(words);
  if (count == 1) return addresses;
  return b_.CreateGEP(words->getScalarType(), Repeat(addresses, count), LaneNumbers(b_.getInt64Ty(), count));
}

llvm::Value* RowVectors::Gather(llvm::Type* one, llvm::Value* addresses) {
  llvm::Type* words = WordsOf(one);
  return b_.CreateBitCast(b_.CreateMaskedGather(TypeFor(words), AddressesOfWords(words, addresses), llvm::Align(1)),
                          TypeFor(one));
}

void RowVectors::Scatter(llvm::Type* one, llvm::Value* values, llvm::Value* addresses) {
  llvm::Type* words = WordsOf(one);
  b_.CreateMaskedScatter(b_.CreateBitCast(values, TypeFor(words)), AddressesOfWords(words, addresses), llvm::Align(1));
}

}  // namespace cltape::engine
