#include "engine/compile/prepare/variables.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>

namespace cltape::engine {
namespace {

struct VariableUses {
  std::vector<llvm::CallInst*> starts;
  std::vector<llvm::LoadInst*> loads;
  llvm::SetVector<std::pair<uint64_t, llvm::Type*>> loaded;  // By offset.
};

// False unless all are loads and stores at fixed offsets, aligned and inside.
bool FindUses(llvm::Value* pointer, uint64_t offset, const llvm::AllocaInst& variable, VariableUses& uses) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  const uint64_t size = layout.getTypeAllocSize(variable.getAllocatedType());
  for (const llvm::Use& use : pointer->uses()) {
    auto* user = cast<llvm::Instruction>(use.getUser());
    if (MarkerOf(user) == Marker::kUnsetVariable) {
      uses.starts.push_back(cast<llvm::CallInst>(user));
    } else if (isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst>(user)) {
      llvm::APInt step(layout.getIndexSizeInBits(0), 0);
      const auto* element = dyn_cast<llvm::GetElementPtrInst>(user);
      if (element != nullptr && !element->accumulateConstantOffset(layout, step)) return false;
      if (!FindUses(user, offset + step.getSExtValue(), variable, uses)) return false;
    } else if (isa<llvm::LoadInst>(user) || (isa<llvm::StoreInst>(user) && use.getOperandNo() == 1)) {
      llvm::Type* type = llvm::getLoadStoreType(user);
      if (offset > size || layout.getTypeStoreSize(type) > size - offset) return false;
      if (llvm::getLoadStoreAlignment(user) > llvm::commonAlignment(variable.getAlign(), offset)) return false;
      if (isa<llvm::StoreInst>(user)) continue;
      uses.loads.push_back(cast<llvm::LoadInst>(user));
      uses.loaded.insert({offset, type});
    } else {
      return false;
    }
  }
  return true;
}

// Takes away the markers that keep the variable in memory, if it need not be there.
bool Release(llvm::AllocaInst& variable) {
  VariableUses uses;
  if (!FindUses(&variable, 0, variable, uses) || uses.starts.empty()) return false;
  for (llvm::CallInst* start : uses.starts) {
    llvm::IRBuilder<> builder(start);
    for (const auto& [offset, type] : uses.loaded) {
      llvm::Value* place = offset == 0 ? &variable : builder.CreatePtrAdd(&variable, builder.getInt64(offset));
      builder.CreateAlignedStore(CallMarker(builder, Marker::kUnsetValue, type, start->getArgOperand(1)), place,
                                 llvm::commonAlignment(variable.getAlign(), offset));
    }
    start->eraseFromParent();
  }
  for (llvm::LoadInst* load : uses.loads) {
    llvm::IRBuilder<> builder(load->getNextNode());
    builder.SetCurrentDebugLocation(load->getDebugLoc());
    llvm::CallInst* read = CallMarker(builder, Marker::kRead, load->getType(), load);
    load->replaceAllUsesWith(read);
    read->setArgOperand(0, load);
  }
  return true;
}

// Nearly all variables are set before they are read.
void DropNeedlessMarkers(llvm::Function& function) {
  const std::vector<llvm::CallInst*> calls = AllOf<llvm::CallInst>(function);
  llvm::SetVector<llvm::Value*> maybe_unset;
  for (llvm::CallInst* call : calls) {
    if (MarkerOf(call) == Marker::kUnsetValue) maybe_unset.insert(call);
  }
  for (size_t i = 0; i < maybe_unset.size(); ++i) {
    for (llvm::User* user : maybe_unset[i]->users()) {
      if (!isa<llvm::CallInst>(user)) maybe_unset.insert(user);
    }
  }
  for (llvm::CallInst* call : calls) {
    if (MarkerOf(call) == Marker::kRead && !maybe_unset.contains(call->getArgOperand(0))) {
      call->replaceAllUsesWith(call->getArgOperand(0));
      call->eraseFromParent();
    } else if (MarkerOf(call) == Marker::kUnsetValue && call->use_empty()) {
      call->eraseFromParent();
    }
  }
}

// That is how LLVM reads a pointer that was stored as one of another address space.
void SkipRoundTripsThroughIntegers(llvm::Function& function) {
  for (llvm::IntToPtrInst* back : AllOf<llvm::IntToPtrInst>(function)) {
    auto* there = dyn_cast<llvm::PtrToIntInst>(back->getOperand(0));
    if (there == nullptr || !there->getType()->isIntegerTy(function.getDataLayout().getPointerSizeInBits())) continue;
    back->replaceAllUsesWith(llvm::IRBuilder<>(back).CreateAddrSpaceCast(there->getOperand(0), back->getType()));
    back->eraseFromParent();
    if (there->use_empty()) there->eraseFromParent();
  }
}

}  // namespace

void MarkVariables(llvm::Function& function, std::vector<Variable>& privates) {
  for (llvm::AllocaInst* variable : AllOf<llvm::AllocaInst>(function)) {
    if (!variable->isStaticAlloca() || variable->isArrayAllocation()) throw Unsupported("an array of variable length");
    const auto declarations = llvm::findDVRDeclares(variable);
    llvm::IRBuilder<> builder(function.getContext());
    const std::array<llvm::Value*, 2> arguments = {variable, builder.getInt32(privates.size())};
    privates.push_back(VariableOf(declarations.empty() ? nullptr : declarations.front()->getVariable(), Space::kPrivate,
                                  function.getDataLayout().getTypeAllocSize(variable->getAllocatedType())));
    bool marked = false;
    for (llvm::User* user : llvm::make_early_inc_range(variable->users())) {
      auto* lifetime = dyn_cast<llvm::LifetimeIntrinsic>(user);
      if (lifetime == nullptr) continue;
      if (lifetime->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
        builder.SetInsertPoint(lifetime);
        CallMarker(builder, Marker::kUnsetVariable, builder.getVoidTy(), arguments);
        marked = true;
      }
      lifetime->eraseFromParent();
    }
    if (marked) continue;
    builder.SetInsertPoint(variable->getNextNode());
    builder.SetCurrentDebugLocation({});
    CallMarker(builder, Marker::kUnsetVariable, builder.getVoidTy(), arguments);
  }
  // The inliner moves only those at the very start to its caller's.
  llvm::BasicBlock& entry = function.getEntryBlock();
  for (llvm::AllocaInst* variable : AllOf<llvm::AllocaInst>(function)) variable->moveBefore(entry, entry.begin());
}

void PromoteVariables(llvm::Function& function) {
  // A variable whose address was in another one gets its turn in the next round.
  for (bool released = true; released;) {
    released = false;
    for (llvm::AllocaInst* variable : AllOf<llvm::AllocaInst>(function)) released |= Release(*variable);
    if (!released) break;
    llvm::FunctionAnalysisManager analyses;
    analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
    analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
    analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
    llvm::SROAPass(llvm::SROAOptions::PreserveCFG).run(function, analyses);
    DropNeedlessMarkers(function);
    SkipRoundTripsThroughIntegers(function);
  }
}

}  // namespace cltape::engine
