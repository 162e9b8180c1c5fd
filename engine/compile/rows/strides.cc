#include "engine/compile/rows/strides.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>

namespace cltape::engine {
namespace {

// None unless a whole row spans less than half of the type's range.
Stride Within(unsigned bits, __int128_t stride) {
  const __int128_t span = (stride < 0 ? -stride : stride) * kRow;
  return stride == 0 || span < __int128_t{1} << (bits - 1) ? Stride(static_cast<int64_t>(stride)) : std::nullopt;
}

// A quotient stays the same and a remainder keeps the stride, unless the row meets a multiple of the divisor.
Stride OfDivision(bool gives_quotient, int64_t stride, uint64_t divisor) {
  const bool mostly_meets_one = static_cast<uint64_t>(std::abs(stride)) * kRow > divisor;
  return mostly_meets_one ? std::nullopt : Stride(gives_quotient ? 0 : stride);
}

// For an instruction that has a Guess.
Stride GuessedStride(const llvm::Instruction& instruction, int64_t stride) {
  using Op = llvm::Instruction;
  if (isa<llvm::ICmpInst>(instruction)) return 0;
  if (isa<llvm::CastInst, llvm::MinMaxIntrinsic>(instruction)) return stride;
  const auto* constant = dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  const uint64_t other = constant != nullptr ? constant->getZExtValue() : UINT64_MAX;
  if (instruction.isIntDivRem())
    return OfDivision(instruction.getOpcode() == Op::UDiv || instruction.getOpcode() == Op::SDiv, stride, other);
  if (constant == nullptr) return std::nullopt;

  // So many low bits are the same for all work-items. A shift or a mask may drop them.
  const uint64_t same_bits = std::countr_zero(static_cast<uint64_t>(stride));
  if (instruction.isShift()) {
    if (other <= same_bits) return stride >> other;
    return other < 64 ? OfDivision(true, stride, uint64_t{1} << other) : std::nullopt;
  }
  if (std::cmp_less_equal(std::bit_width(other), same_bits)) return 0;
  const uint64_t filled = other | llvm::maskTrailingOnes<uint64_t>(same_bits);
  return llvm::isMask_64(filled) ? OfDivision(false, stride, llvm::SaturatingAdd(filled, uint64_t{1})) : std::nullopt;
}

}  // namespace

// A loop's values begin with the strides that they have on entry, and lose them if a turn gives others.
Strides::Strides(llvm::Function& body) : item_(body.getArg(1)) {
  strides_[item_] = sizeof(Item);
  const llvm::ReversePostOrderTraversal<llvm::Function*> blocks(&body);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const llvm::BasicBlock* block : blocks) {
      for (const llvm::Instruction& instruction : *block) {
        const Stride found = Find(instruction);
        const auto [entry, is_new] = strides_.try_emplace(&instruction, found);
        const bool is_lost = entry->second && entry->second != found;
        if (is_lost) entry->second.reset();
        changed |= is_new || is_lost;
      }
    }
  }
}

// What has no entry is a constant, or the Context.
Stride Strides::Of(const llvm::Value* value) const { return strides_.lookup_or(value, 0); }

std::optional<Strides::Guess> Strides::GuessAt(const llvm::Instruction& instruction) const {
  using Op = llvm::Instruction;
  const auto differs = [&](const llvm::Value* operand) { return Of(operand) != 0; };
  if (!instruction.getType()->isIntegerTy() || llvm::count_if(instruction.operands(), differs) != 1) return {};
  const llvm::Use& use = *llvm::find_if(instruction.operands(), differs);
  if (!Of(use) || !use->getType()->isIntegerTy()) return {};
  const unsigned operand = use.getOperandNo();
  if (const auto* extreme = dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) return Guess{operand, extreme->isSigned()};
  if (const auto* order = dyn_cast<llvm::ICmpInst>(&instruction); order != nullptr && order->isRelational())
    return Guess{operand, order->isSigned()};
  const unsigned code = instruction.getOpcode();
  const bool is_signed = llvm::is_contained<unsigned>({Op::SExt, Op::AShr, Op::SDiv, Op::SRem}, code);
  const bool is_unsigned = llvm::is_contained<unsigned>({Op::ZExt, Op::LShr, Op::UDiv, Op::URem, Op::And}, code);
  return operand == 0 && (is_signed || is_unsigned) ? std::optional(Guess{0, is_signed}) : std::nullopt;
}

Stride Strides::Find(const llvm::Instruction& instruction) const {
  if (const auto* node = dyn_cast<llvm::PHINode>(&instruction)) return OfChoice(node->incoming_values());
  if (MarkerOf(&instruction) == Marker::kClaim) return 0;
  if (llvm::all_of(instruction.operands(), [&](const llvm::Value* operand) { return Of(operand) == 0; })) return 0;
  if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction)) return OfItem(*load);
  if (isa<llvm::SelectInst>(instruction) && Of(instruction.getOperand(0)) == 0)
    return OfChoice(llvm::drop_begin(instruction.operands()));
  if (const auto* element = dyn_cast<llvm::GetElementPtrInst>(&instruction)) return OfElement(*element);
  if (!instruction.getType()->isIntegerTy() || instruction.getType()->getIntegerBitWidth() > 64) return {};
  const std::optional<Guess> guess = GuessAt(instruction);
  return guess ? GuessedStride(instruction, Of(instruction.getOperand(guess->operand)).value_or(0))
               : OfArithmetic(instruction);
}

// Of what is loaded from differing addresses, only the members of an Item have a stride.
Stride Strides::OfItem(const llvm::LoadInst& load) const {
  int64_t offset = 0;
  const llvm::Value* base =
      llvm::GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, load.getDataLayout());
  if (base != item_ || !load.getType()->isIntegerTy(32)) return {};
  return offset == offsetof(Item, id) || offset >= static_cast<int64_t>(offsetof(Item, number)) ? 1 : 0;
}

// Those that a later turn of a loop gives are left out, until they have been seen.
Stride Strides::OfChoice(const llvm::User::const_op_range& choices) const {
  llvm::SmallVector<Stride> known;
  for (const llvm::Value* choice : choices) {
    if (isa<llvm::Instruction>(choice) ? strides_.contains(choice) : !isa<llvm::UndefValue>(choice))
      known.push_back(Of(choice));
  }
  return known.empty() ? 0 : llvm::all_equal(known) ? known[0] : std::nullopt;
}

Stride Strides::OfElement(const llvm::GetElementPtrInst& element) const {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> steps;
  llvm::APInt fixed(64, 0);
  Stride sum = Of(element.getPointerOperand());
  if (element.getType()->isVectorTy() || !element.collectOffset(element.getDataLayout(), 64, steps, fixed)) return {};
  for (const auto& [index, size] : steps) {
    const Stride own = Of(index);
    if (!sum || !own || (own != 0 && !index->getType()->isIntegerTy(64))) return {};
    sum = Within(64, *sum + __int128_t{*own} * size.getSExtValue());
  }
  return sum;
}

// These hold in every row, since they wrap round as the instructions do.
Stride Strides::OfArithmetic(const llvm::Instruction& instruction) const {
  using Op = llvm::Instruction;
  const unsigned bits = instruction.getType()->getIntegerBitWidth();
  const Stride left = Of(instruction.getOperand(0));
  if (left && isa<llvm::TruncInst, llvm::FreezeInst>(instruction)) return Within(bits, *left);
  const Stride right = instruction.isBinaryOp() ? Of(instruction.getOperand(1)) : std::nullopt;
  if (!left || !right) return {};
  const unsigned code = instruction.getOpcode();
  if (code == Op::Add || (code == Op::Or && cast<llvm::PossiblyDisjointInst>(instruction).isDisjoint()))
    return Within(bits, *left + *right);
  if (code == Op::Sub) return Within(bits, *left - *right);
  const auto* constant = dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  if (constant == nullptr) return {};
  if (code == Op::Mul) return Within(bits, __int128_t{*left} * constant->getSExtValue());
  if (code == Op::Shl && constant->getZExtValue() < bits)
    return Within(bits, *left * (__int128_t{1} << constant->getZExtValue()));
  return code == Op::Xor && constant->isMinusOne() ? Stride(-*left) : std::nullopt;
}

}  // namespace cltape::engine
