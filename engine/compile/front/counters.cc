#include "engine/compile/front/counters.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cltape::engine {
namespace {

// Clang gives its jumps and clean-ups the lines of closing braces, which no reader takes for code.
bool CountsForItsLine(const llvm::Instruction& instruction) {
  const auto* jump = dyn_cast<llvm::BranchInst>(&instruction);
  return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0 && !instruction.isLifetimeStartOrEnd() &&
         (jump == nullptr || jump->isConditional());
}

// Where several ways out of a scope share its clean-up, Clang switches on a variable of its own.
bool IsBranchOfTheSource(const llvm::Instruction& end) { return end.getNumSuccessors() > 1 && CountsForItsLine(end); }

void AddCounters(llvm::Function& function, BuildReply& reply) {
  std::map<llvm::BasicBlock*, uint32_t> counters;
  const auto counter_of = [&](llvm::BasicBlock* block) {
    const auto [counter, is_new] = counters.try_emplace(block, reply.counters);
    llvm::IRBuilder<> builder(block, block->getFirstNonPHIOrDbgOrAlloca());
    if (is_new) CallMarker(builder, Marker::kCount, builder.getVoidTy(), builder.getInt32(reply.counters++));
    return counter->second;
  };
  const Location head = LocationOf(*function.getSubprogram());
  const uint32_t calls = counter_of(&function.getEntryBlock());
  reply.counted.push_back({Counted::Kind::kFunction, head, {calls}});

  std::map<Location, std::vector<uint32_t>> lines = {{head, {calls}}};
  std::vector<llvm::Instruction*> branches;
  for (llvm::Instruction* instruction : AllOf<llvm::Instruction>(function)) {
    if (!CountsForItsLine(*instruction) || MarkerOf(instruction) != Marker::kNone) continue;
    Location at = LocationOf(*instruction->getDebugLoc());
    at.column = 0;
    const uint32_t counter = counter_of(instruction->getParent());
    if (!llvm::is_contained(lines[at], counter)) lines[at].push_back(counter);
    if (instruction->isTerminator() && IsBranchOfTheSource(*instruction)) branches.push_back(instruction);
  }
  for (const auto& [at, blocks] : lines) reply.counted.push_back({Counted::Kind::kLine, at, blocks});
  for (llvm::Instruction* branch : branches) {
    Counted ways{Counted::Kind::kBranch, LocationOf(*branch->getDebugLoc())};
    for (unsigned way = 0; way < branch->getNumSuccessors(); ++way) {
      llvm::SplitCriticalEdge(branch, way);
      ways.counters.push_back(counter_of(branch->getSuccessor(way)));
    }
    reply.counted.push_back(std::move(ways));
  }
}

}  // namespace

void AddCounters(llvm::Module& module, BuildReply& reply) {
  for (llvm::Function& function : module) {
    const bool is_shell = function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && &BodyOf(function) != &function;
    if (IsOwn(&function) && !is_shell && function.getSubprogram() != nullptr) AddCounters(function, reply);
  }
}

}  // namespace cltape::engine
