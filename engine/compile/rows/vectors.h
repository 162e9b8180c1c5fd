// One value for each work-item of a row, as one of LLVM's vectors. Where the values are vectors themselves, the lanes
// of each work-item lie together, as they would in memory.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

class RowVectors {
 public:
  explicit RowVectors(llvm::IRBuilder<>& builder) : b_(builder) {}

  static llvm::Type* TypeFor(llvm::Type* one) { return WithLanes(one->getScalarType(), kRow * LanesOf(one)); }

  // From the first work-item's value.
  llvm::Value* Spread(llvm::Value* first, int64_t stride);

  // What `source` gives for these operands, which are such vectors. It neither reads nor writes memory.
  llvm::Value* Compute(const llvm::Instruction& source, llvm::ArrayRef<llvm::Value*> operands);

  // With an address for each work-item.
  llvm::Value* Gather(llvm::Type* one, llvm::Value* addresses);
  void Scatter(llvm::Type* one, llvm::Value* values, llvm::Value* addresses);

 private:
  // `lane_for(item, lane)` gives the position in the two operands.
  llvm::Value* Shuffle(llvm::Value* one, llvm::Value* other, unsigned lanes,
                       llvm::function_ref<unsigned(unsigned, unsigned)> lane_for);
  llvm::Value* Repeat(llvm::Value* scalars, unsigned lanes);
  llvm::Value* LaneNumbers(llvm::Type* number, unsigned lanes);
  llvm::Value* MoveLanes(const llvm::Instruction& source, llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* Call(const llvm::CallInst& call, llvm::ArrayRef<llvm::Value*> operands);
  llvm::Type* WordsOf(llvm::Type* one) const;
  llvm::Value* AddressesOfWords(llvm::Type* words, llvm::Value* addresses);

  llvm::IRBuilder<>& b_;
};

}  // namespace cltape::engine
