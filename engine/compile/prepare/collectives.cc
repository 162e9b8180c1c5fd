#include "engine/compile/prepare/collectives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "engine/compile/overload.h"
#include "engine/compile/prepare/built_ins.h"

namespace cltape::engine {
namespace {

llvm::Value* CallCollective(llvm::IRBuilder<>& b, Collective kind, llvm::Value* value, llvm::Value* index,
                            Operation operation, bool of_group, bool of_all) {
  return CallMarker(b, Marker::kCollective, value->getType(),
                    {value, index, b.getInt8(static_cast<uint8_t>(kind)), b.getInt8(static_cast<uint8_t>(operation)),
                     b.getInt1(of_group), b.getInt1(of_all)});
}

uint32_t ScopeOf(const llvm::CallInst& barrier) {
  const auto* scope = barrier.arg_size() == 2 ? dyn_cast<llvm::ConstantInt>(barrier.getArgOperand(1)) : nullptr;
  return scope != nullptr ? scope->getZExtValue() : kGroupScope;
}

// A barrier with the device's scope also releases and acquires there.
void AddWideFences(llvm::CallInst* call) {
  if (!BuiltInName(*call).ends_with("_group_barrier") || !IsWide(ScopeOf(*call))) return;
  for (llvm::Instruction* place : {static_cast<llvm::Instruction*>(call), call->getNextNode()}) {
    llvm::IRBuilder<> b(place);
    CallByName(b, "_Z22atomic_work_item_fence.added", b.getVoidTy(),
               {call->getArgOperand(0), b.getInt32(place == call ? kRelease : kAcquire), call->getArgOperand(1)});
  }
}

bool DependsOnOthers(const llvm::Loop& loop) {
  bool reads_local = false;
  bool writes_local = false;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& one : *block) {
      if (MarkerOf(&one) == Marker::kAtomic && !one.use_empty()) return true;
      const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&one);
      if (pointer != nullptr && SpaceOf(pointer) == Space::kLocal)
        (isa<llvm::LoadInst>(one) ? reads_local : writes_local) = true;
    }
  }
  return reads_local && writes_local;
}

class CollectiveLowering {
 public:
  CollectiveLowering(llvm::CallInst* call, const KernelRequest& request)
      : call_(call), b_(call), width_(b_.getInt32(request.sub_group_size)), required_(request.size_is_required) {}

  // Null if the call stays.
  llvm::Value* Run() {
    llvm::StringRef name = BuiltInName(*call_);
    if (name.consume_front("get_")) return name.contains("sub_group") ? Ask(name) : nullptr;
    of_group_ = name.consume_front("work_group_");
    name.consume_front("intel_");
    if (of_group_ && name == "barrier" && ScopeOf(*call_) != kSubGroupScope) return nullptr;
    if (!of_group_ && !name.consume_front("sub_group_")) return nullptr;
    if (name.contains("ballot")) return Ballot(name);
    clustered_ = name.consume_front("clustered_");
    const bool non_uniform = name.consume_front("non_uniform_") || name == "elect" || name == "broadcast_first";
    of_all_ = name == "rotate" || (!non_uniform && !clustered_ && !name.starts_with("shuffle"));

    if (name == "barrier") {
      of_group_ = false;  // With the scope of a sub-group, the group's orders no more.
      return Emit(Collective::kBarrier, b_.getInt32(0), Argument(0));
    }
    if (name == "all" || name == "any")
      return Reduce(name == "all" ? Operation::kAnd : Operation::kOr, Truth(Argument(0)));
    if (name == "elect") return Truth(b_.CreateICmpEQ(FirstLane(), Lane()));
    if (name == "broadcast") return Emit(Collective::kBroadcast, Argument(0), LinearIndex());
    if (name == "broadcast_first") return Shuffle(Argument(0), FirstLane());
    if (name == "all_equal") {
      llvm::Value* first = Shuffle(Argument(0), FirstLane());
      const auto equal = first->getType()->isIntegerTy() ? llvm::CmpInst::ICMP_EQ : llvm::CmpInst::FCMP_OEQ;
      return Reduce(Operation::kAnd, Truth(b_.CreateCmp(equal, first, Argument(0))));
    }
    if (name == "rotate") return Rotate();
    if (name.consume_front("shuffle")) return ShuffleBy(name);
    if (name.consume_front("reduce_")) return Fold(Collective::kReduce, name);
    if (name.consume_front("scan_inclusive_")) return Fold(Collective::kInclusiveScan, name);
    return name.consume_front("scan_exclusive_") ? Fold(Collective::kExclusiveScan, name) : nullptr;
  }

 private:
  llvm::Value* Argument(unsigned index) const { return call_->getArgOperand(index); }
  llvm::Value* Truth(llvm::Value* value) { return b_.CreateZExt(b_.CreateIsNotNull(value), b_.getInt32Ty()); }
  llvm::Value* Least(llvm::Value* a, llvm::Value* b) { return b_.CreateSelect(b_.CreateICmpULT(a, b), a, b); }

  llvm::Value* Geometry(llvm::StringRef name, unsigned axis) {
    return CallByName(b_, ("_Z" + llvm::Twine(name.size()) + name + ".narrow").str(), b_.getInt32Ty(),
                      b_.getInt32(axis));
  }
  llvm::Value* Volume(llvm::StringRef name) {
    return b_.CreateMul(b_.CreateMul(Geometry(name, 0), Geometry(name, 1)), Geometry(name, 2));
  }
  llvm::Value* Number() { return Geometry("get_local_linear_id", 0); }
  llvm::Value* Lane() { return b_.CreateURem(Number(), width_); }
  llvm::Value* MostLanes() { return required_ ? width_ : Least(Volume("get_enqueued_local_size"), width_); }
  llvm::Value* Lanes() { return Least(b_.CreateSub(Volume("get_local_size"), b_.CreateSub(Number(), Lane())), width_); }

  // A bit for each lane below `end`.
  llvm::Value* Below(llvm::Value* end) {
    llvm::Value* all = llvm::Constant::getAllOnesValue(b_.getInt128Ty());
    llvm::Value* rest = b_.CreateShl(all, b_.CreateZExt(b_.CreateAnd(end, 127), all->getType()));
    return b_.CreateSelect(b_.CreateICmpULT(end, b_.getInt32(128)), b_.CreateNot(rest), all);
  }
  llvm::Value* UpToLane() { return Below(b_.CreateAdd(Lane(), b_.getInt32(1))); }

  llvm::Value* Ask(llvm::StringRef name) {
    if (name == "sub_group_local_id") return Lane();
    if (name == "sub_group_id") return b_.CreateUDiv(Number(), width_);
    if (name == "sub_group_size") return Lanes();
    if (name == "max_sub_group_size") return MostLanes();
    if (name.ends_with("num_sub_groups")) {
      llvm::Value* items = Volume(name.starts_with("enqueued") ? "get_enqueued_local_size" : "get_local_size");
      return b_.CreateUDiv(b_.CreateAdd(items, b_.CreateSub(width_, b_.getInt32(1))), width_);
    }
    if (!name.consume_front("sub_group_") || !name.consume_back("_mask")) return nullptr;
    llvm::Value* end = name.starts_with("g") ? Below(MostLanes()) : name == "lt" ? Below(Lane()) : UpToLane();
    if (!name.starts_with("l")) end = b_.CreateAnd(end, b_.CreateNot(name == "gt" ? UpToLane() : Below(Lane())));
    return b_.CreateBitCast(end, call_->getType());
  }

  llvm::Value* Emit(Collective kind, llvm::Value* value, llvm::Value* index, Operation operation = Operation::kOther) {
    return CallCollective(b_, kind, value, index, operation, of_group_, of_all_);
  }
  llvm::Value* Shuffle(llvm::Value* value, llvm::Value* lane) { return Emit(Collective::kShuffle, value, lane); }
  llvm::Value* Reduce(Operation operation, llvm::Value* value) {
    return Emit(Collective::kReduce, value, b_.getInt32(0), operation);
  }
  llvm::Value* FirstLane() { return Reduce(Operation::kUnsignedMin, Lane()); }

  llvm::Value* LinearIndex() {
    llvm::Value* index = b_.getInt32(0);
    for (unsigned axis = call_->arg_size() - 1; axis-- > 0;) {
      index = b_.CreateAdd(b_.CreateMul(index, Geometry("get_local_size", axis)),
                           b_.CreateZExtOrTrunc(Argument(axis + 1), b_.getInt32Ty()));
    }
    return index;
  }

  llvm::Value* Ballot(llvm::StringRef name) {
    llvm::Type* mask = b_.getInt128Ty();
    llvm::Value* own = b_.CreateXor(UpToLane(), Below(Lane()));
    if (name == "ballot") {
      own = b_.CreateSelect(b_.CreateIsNotNull(Argument(0)), own, llvm::Constant::getNullValue(mask));
      const auto word_at = [&](unsigned shift) {
        llvm::Value* all = Reduce(Operation::kOr, b_.CreateTrunc(b_.CreateLShr(own, shift), b_.getInt64Ty()));
        return b_.CreateShl(b_.CreateZExt(all, mask), shift);
      };
      llvm::Value* low = word_at(0);
      return b_.CreateBitCast(width_->getZExtValue() <= 64 ? low : b_.CreateOr(low, word_at(64)), call_->getType());
    }
    llvm::Value* bits = b_.CreateBitCast(Argument(0), mask);
    if (name == "inverse_ballot") return Truth(b_.CreateAnd(bits, own));
    if (name.ends_with("extract"))
      return Truth(b_.CreateAnd(b_.CreateLShr(bits, b_.CreateZExt(b_.CreateAnd(Argument(1), 127), mask)), 1));
    bits = b_.CreateAnd(
        bits, name.contains("inclusive") ? UpToLane() : Below(name.contains("exclusive") ? Lane() : MostLanes()));
    llvm::Value* count = name.ends_with("lsb") ? b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, b_.getFalse())
                         : name.ends_with("msb")
                             ? b_.CreateXor(b_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, bits, b_.getFalse()), 127)
                             : b_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits);
    return b_.CreateTrunc(count, call_->getType());
  }

  llvm::Value* Rotate() {
    llvm::Value* size = clustered_ ? Argument(2) : width_;
    llvm::Value* place = b_.CreateURem(Lane(), size);
    return Shuffle(Argument(0),
                   b_.CreateAdd(b_.CreateSub(Lane(), place), b_.CreateURem(b_.CreateAdd(place, Argument(1)), size)));
  }

  // Intel's forms take a second value, which lies before or after the first.
  llvm::Value* ShuffleBy(llvm::StringRef way) {
    llvm::Value* by = Argument(call_->arg_size() - 1);
    if (way.empty()) return Shuffle(Argument(0), by);
    if (way == "_xor") return Shuffle(Argument(0), b_.CreateXor(Lane(), by));
    llvm::Value* lane = way == "_up" ? b_.CreateSub(Lane(), by) : b_.CreateAdd(Lane(), by);
    if (call_->arg_size() == 2) return Shuffle(Argument(0), lane);
    if (way == "_up") lane = b_.CreateAdd(lane, MostLanes());
    llvm::Value* first = Shuffle(Argument(0), lane);
    llvm::Value* second = Shuffle(Argument(1), b_.CreateSub(lane, MostLanes()));
    return b_.CreateSelect(b_.CreateICmpULT(lane, MostLanes()), first, second);
  }

  llvm::Value* Fold(Collective kind, llvm::StringRef name) {
    const std::optional<Overload> overload = Overload::Of(*call_->getCalledFunction());
    const bool is_unsigned = overload && overload->parameters.front().is_unsigned();
    const bool logical = name.consume_front("logical_");
    const Operation operation = OperationNamed(name, is_unsigned);
    if (operation == Operation::kOther) return nullptr;
    llvm::Value* result =
        Emit(kind, logical ? Truth(Argument(0)) : Argument(0), clustered_ ? Argument(1) : b_.getInt32(0), operation);
    return logical ? Truth(result) : result;
  }

  llvm::CallInst* call_;
  llvm::IRBuilder<> b_;
  llvm::ConstantInt* width_;
  const bool required_;
  bool of_group_ = false;
  bool of_all_ = false;  // All of the sub-group or the group must reach it.
  bool clustered_ = false;
};

}  // namespace

Collective CollectiveOf(const llvm::CallInst& call) {
  return MarkerOf(&call) == Marker::kCollective ? static_cast<Collective>(ConstantArgument(call, 2))
                                                : Collective::kNone;
}

void AddMeetings(llvm::Function& body) {
  std::vector<llvm::CallInst*> calls = AllOf<llvm::CallInst>(body);
  std::erase_if(calls, [](const llvm::CallInst* call) {
    return CollectiveOf(*call) == Collective::kNone || ConstantArgument(*call, 5) != 0;
  });
  llvm::DominatorTree dominators(body);
  llvm::LoopInfo loops(dominators);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::SmallVector<llvm::BasicBlock*> latches;
    loop->getLoopLatches(latches);
    const auto may_be_skipped = [&](const llvm::CallInst* call) {
      const llvm::BasicBlock* block = call->getParent();
      return loop->contains(block) &&
             (loops.getLoopFor(block) != loop ||
              llvm::any_of(latches, [&](llvm::BasicBlock* latch) { return !dominators.dominates(block, latch); }));
    };
    if (llvm::none_of(calls, may_be_skipped) && !DependsOnOthers(*loop)) continue;
    llvm::IRBuilder<> b(
        llvm::SplitBlockPredecessors(loop->getHeader(), latches, "", &dominators, &loops)->getTerminator());
    CallCollective(b, Collective::kMeeting, b.getInt32(0), b.getInt32(0), Operation::kOther, false, false);
  }
}

void LowerCollectives(llvm::Function& function, const KernelRequest& request) {
  for (llvm::CallInst* call : AllOf<llvm::CallInst>(function)) AddWideFences(call);
  ReplaceCalls(function, [&](llvm::CallInst* call) { return CollectiveLowering(call, request).Run(); });
}

}  // namespace cltape::engine
