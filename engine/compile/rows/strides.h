// How the values of a work-item differ from those of its neighbours in a row, if they all take the same branches.
#pragma once

#include <optional>

#include "engine/compile/ir.h"

namespace cltape::engine {

// What a value gains from one work-item to the next; none if no number says it.
using Stride = std::optional<int64_t>;

class Strides {
 public:
  // A stride that holds in most rows, as that of `i % width` does. It holds in a row if the operand doesn't wrap round
  // there, and the results of the first and the last work-item bear it out.
  struct Guess {
    unsigned operand;
    bool is_signed;
  };

  // For a tentative body, whose parameters are the Context and the Item.
  explicit Strides(llvm::Function& body);

  Stride Of(const llvm::Value* value) const;
  std::optional<Guess> GuessAt(const llvm::Instruction& instruction) const;

 private:
  Stride Find(const llvm::Instruction& instruction) const;
  Stride OfItem(const llvm::LoadInst& load) const;
  Stride OfChoice(const llvm::User::const_op_range& choices) const;
  Stride OfElement(const llvm::GetElementPtrInst& element) const;
  Stride OfArithmetic(const llvm::Instruction& instruction) const;

  const llvm::Argument* const item_;
  llvm::DenseMap<const llvm::Value*, Stride> strides_;
};

}  // namespace cltape::engine
