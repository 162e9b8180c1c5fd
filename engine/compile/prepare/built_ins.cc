#include "engine/compile/prepare/built_ins.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>

#include "engine/compile/overload.h"
#include "engine/compile/prepare/accesses.h"
#include "engine/compile/prepare/halves.h"

namespace cltape::engine {
namespace {

// The overload that takes a pointer to private memory.
Overload PrivateOverload(const llvm::CallInst& call) {
  std::optional<Overload> overload = Overload::Of(*call.getCalledFunction());
  if (!overload) throw Unsupported("the built-in " + BuiltInName(call).str());
  overload->parameters.back().pointer = "P";
  return *overload;
}

class BuiltInLowering {
 public:
  explicit BuiltInLowering(llvm::CallInst* call) : call_(call), builder_(call) {}

  // False if the call stays.
  bool Run() {
    llvm::StringRef name = BuiltInName(*call_);
    if (name.consume_front("vload")) {
      VectorLoad(name);
    } else if (name.consume_front("vstore")) {
      VectorStore(name);
    } else if (name.consume_front("atomic_") || name.consume_front("atom_")) {
      return Atomic(name);
    } else if (name == "fract" || name == "modf" || name == "sincos") {
      TwoResults(call_->getType());
    } else if (name == "frexp" || name == "remquo" || name == "lgamma_r") {
      TwoResults(call_->getType()->getWithNewType(builder_.getInt32Ty()));
    } else if (name == "wait_group_events") {
      EmitLoop(builder_, builder_.CreateZExt(Argument(0), builder_.getInt64Ty()), [&](llvm::Value* index) {
        llvm::Type* event = llvm::TargetExtType::get(call_->getContext(), "spirv.Event");
        CallMarker(builder_, Marker::kAwait, builder_.getVoidTy(),
                   builder_.CreateLoad(event, builder_.CreateGEP(event, Argument(1), index)));
      });
      return false;
    } else {
      return name == "prefetch";
    }
    return true;
  }

 private:
  llvm::Value* Argument(unsigned index) const { return call_->getArgOperand(index); }

  // The last two arguments are an offset in vectors, and a pointer. The forms with an "a" need a vector's alignment.
  std::pair<llvm::Value*, llvm::Align> VectorAddress(llvm::Type* vector, llvm::StringRef suffix) {
    const bool aligned = suffix.starts_with("a");
    const uint64_t lane = vector->getScalarSizeInBits() / 8;
    const uint64_t step = lane * (aligned ? llvm::PowerOf2Ceil(LanesOf(vector)) : LanesOf(vector));
    llvm::Value* offset = builder_.CreateMul(
        builder_.CreateSExt(Argument(call_->arg_size() - 2), builder_.getInt64Ty()), builder_.getInt64(step));
    return {builder_.CreatePtrAdd(Argument(call_->arg_size() - 1), offset), llvm::Align(aligned ? step : lane)};
  }

  void VectorLoad(llvm::StringRef suffix) {
    llvm::Type* type = call_->getType();
    llvm::Type* stored = suffix.contains("half") ? type->getWithNewType(builder_.getHalfTy()) : type;
    const auto [address, alignment] = VectorAddress(stored, suffix);
    call_->replaceAllUsesWith(builder_.CreateFPExt(builder_.CreateAlignedLoad(stored, address, alignment), type));
  }

  void VectorStore(llvm::StringRef suffix) {
    llvm::Value* value = Argument(0);
    if (suffix.contains("half")) value = RoundToHalf(builder_, value, suffix);
    const auto [address, alignment] = VectorAddress(value->getType(), suffix);
    builder_.CreateAlignedStore(value, address, alignment);
  }

  void TwoResults(llvm::Type* second) {
    const llvm::SmallVector<llvm::Value*> arguments(llvm::drop_end(call_->args()));
    call_->replaceAllUsesWith(CallWithOwnMemory(second, arguments, false));
    builder_.CreateStore(CallWithOwnMemory(second, arguments, true), Argument(arguments.size()));
  }

  // Calls the built-in through a function that gives it memory for a `stored`, and returns that or its result.
  llvm::Value* CallWithOwnMemory(llvm::Type* stored, llvm::ArrayRef<llvm::Value*> arguments, bool wants_stored) {
    const Overload overload = PrivateOverload(*call_);
    llvm::CallInst* outer = CallByName(builder_, overload.Mangled() + (wants_stored ? ".stored" : ".result"),
                                       wants_stored ? stored : call_->getType(), arguments);
    llvm::Function* function = outer->getCalledFunction();
    if (function->isDeclaration()) {
      function->addFnAttr(kBuiltInAttribute);
      llvm::IRBuilder<> inner(llvm::BasicBlock::Create(call_->getContext(), "", function));
      llvm::SmallVector<llvm::Value*> passed(llvm::make_pointer_range(function->args()));
      passed.push_back(inner.CreateAlloca(stored));
      llvm::Value* result = overload.Call(inner, call_->getType(), passed);
      inner.CreateRet(wants_stored ? inner.CreateLoad(stored, passed.back()) : result);
    }
    return outer;
  }

  llvm::Value* Bits(llvm::Value* value) {
    return builder_.CreateBitCast(value, builder_.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
  }

  // The functions of OpenCL C 2.0 have their order and scope after `operands` arguments, or else the strongest.
  llvm::Value* EmitAtomic(Operation operation, llvm::Value* operand, llvm::Value* expected, unsigned operands) {
    const bool is_c11 = call_->getCalledFunction()->getName().contains("_Atomic");
    const unsigned scope = operands + (operation == Operation::kCompareExchange ? 2 : 1);
    const auto given = [&](unsigned index, uint32_t otherwise) {
      return index < call_->arg_size() ? Argument(index) : builder_.getInt32(otherwise);
    };
    llvm::Value* bits = Bits(operand);
    llvm::Value* old = CallMarker(
        builder_, Marker::kAtomic, bits->getType(),
        {Argument(0), bits, expected != nullptr ? Bits(expected) : llvm::Constant::getNullValue(bits->getType()),
         builder_.getInt32(static_cast<uint32_t>(operation)),
         given(operands, is_c11 ? kSequentiallyConsistent : kRelaxed), given(scope, kDeviceScope)});
    return builder_.CreateBitCast(old, operand->getType());
  }

  llvm::Value* CompareExchangeInPlace() {
    llvm::Value* expected = builder_.CreateLoad(Argument(2)->getType(), Argument(1));
    llvm::Value* old = EmitAtomic(Operation::kCompareExchange, Argument(2), expected, 3);
    builder_.CreateStore(old, Argument(1));
    return builder_.CreateICmpEQ(Bits(old), Bits(expected));
  }

  // Null for an unknown one.
  llvm::Value* AtomicResult(llvm::StringRef name) {
    using enum Operation;
    llvm::Type* type = call_->getType();
    if (name == "init") return builder_.CreateStore(Argument(1), Argument(0));
    if (name == "load") return EmitAtomic(kAtomicLoad, llvm::Constant::getNullValue(type), nullptr, 1);
    if (name == "inc" || name == "dec")
      return EmitAtomic(name == "inc" ? kAdd : kSubtract, llvm::ConstantInt::get(type, 1), nullptr, 1);
    if (name == "flag_clear") return EmitAtomic(kExchange, builder_.getInt32(0), nullptr, 1);
    if (name == "flag_test_and_set")
      return builder_.CreateIsNotNull(EmitAtomic(kExchange, builder_.getInt32(1), nullptr, 1));
    if (name == "cmpxchg") return EmitAtomic(kCompareExchange, Argument(2), Argument(1), 3);
    if (name.starts_with("compare_exchange_")) return CompareExchangeInPlace();
    if (name == "xchg" || name == "exchange" || name == "store") return EmitAtomic(kExchange, Argument(1), nullptr, 2);
    const bool is_unsigned =
        llvm::StringRef(llvm::demangle(call_->getCalledFunction()->getName())).contains("unsigned");
    const Operation operation = OperationNamed(name, is_unsigned);
    return operation != kOther && type->isIntegerTy() ? EmitAtomic(operation, Argument(1), nullptr, 2) : nullptr;
  }

  bool Atomic(llvm::StringRef name) {
    name.consume_front("fetch_");
    name.consume_back("_explicit");
    llvm::Value* result = AtomicResult(name);
    if (result == nullptr) return false;
    if (!call_->use_empty()) {
      call_->replaceAllUsesWith(result);
    } else if (isa<llvm::BitCastInst>(result)) {
      cast<llvm::Instruction>(result)->eraseFromParent();
    }
    return true;
  }

  llvm::CallInst* call_;
  llvm::IRBuilder<> builder_;
};

llvm::Value* Atomically(llvm::IRBuilder<>& builder, Operation operation, llvm::Value* pointer, llvm::Value* operand,
                        llvm::Value* expected) {
  if (operation == Operation::kOther || (!operand->getType()->isIntegerTy(32) && !operand->getType()->isIntegerTy(64)))
    throw Unsupported("an atomic built-in of Clang's that OpenCL C has no match for");
  return CallMarker(builder, Marker::kAtomic, operand->getType(),
                    {pointer, operand, expected, builder.getInt32(static_cast<uint32_t>(operation)),
                     builder.getInt32(kRelaxed), builder.getInt32(kDeviceScope)});
}

// Clang's own __sync_ and __atomic_ functions, which some programs use.
void LowerAtomicInstructions(llvm::Function& function) {
  using enum Operation;
  // In the order of AtomicRMWInst::BinOp.
  constexpr std::array kOperations = {kExchange, kAdd, kSubtract, kAnd,         kOther,      kOr,
                                      kXor,      kMax, kMin,      kUnsignedMax, kUnsignedMin};
  for (llvm::AtomicRMWInst* update : AllOf<llvm::AtomicRMWInst>(function)) {
    llvm::IRBuilder<> builder(update);
    update->replaceAllUsesWith(Atomically(
        builder, update->getOperation() < kOperations.size() ? kOperations[update->getOperation()] : kOther,
        update->getPointerOperand(), update->getValOperand(), llvm::Constant::getNullValue(update->getType())));
    update->eraseFromParent();
  }
  for (llvm::AtomicCmpXchgInst* swap : AllOf<llvm::AtomicCmpXchgInst>(function)) {
    llvm::IRBuilder<> builder(swap);
    llvm::Value* expected = swap->getCompareOperand();
    llvm::Value* old =
        Atomically(builder, kCompareExchange, swap->getPointerOperand(), swap->getNewValOperand(), expected);
    for (llvm::User* user : llvm::make_early_inc_range(swap->users())) {
      auto* part = cast<llvm::ExtractValueInst>(user);
      part->replaceAllUsesWith(part->getIndices().front() == 0 ? old : builder.CreateICmpEQ(old, expected));
      part->eraseFromParent();
    }
    swap->eraseFromParent();
  }
}

}  // namespace

void LowerBuiltIns(llvm::Function& function) {
  LowerAtomicInstructions(function);
  for (llvm::CallInst* call : AllOf<llvm::CallInst>(function)) {
    if (BuiltInLowering(call).Run()) call->eraseFromParent();
  }
}

Operation OperationNamed(llvm::StringRef name, bool is_unsigned) {
  using enum Operation;
  return llvm::StringSwitch<Operation>(name)
      .Case("add", kAdd)
      .Case("sub", kSubtract)
      .Case("mul", kMultiply)
      .Case("and", kAnd)
      .Case("or", kOr)
      .Case("xor", kXor)
      .Case("min", is_unsigned ? kUnsignedMin : kMin)
      .Case("max", is_unsigned ? kUnsignedMax : kMax)
      .Default(kOther);
}

// Only the mangled name has the type: "PU3AS3Dv4_f" is a pointer to local float4.
uint64_t AsyncCopyElementSize(const llvm::CallBase& call) {
  const llvm::StringRef name = BuiltInName(call);
  if (name != "async_work_group_copy" && name != "async_work_group_strided_copy") return 0;
  llvm::StringRef type = call.getCalledFunction()->getName().split("PU3AS").second.drop_front();
  uint64_t lanes = 1;
  if (type.consume_front("Dv") && !type.consumeInteger(10, lanes)) type = type.drop_front();
  const auto is_among = [&](llvm::StringRef letters) { return letters.contains(type.front()); };
  return llvm::PowerOf2Ceil(lanes) * (is_among("cah") ? 1 : is_among("stD") ? 2 : is_among("ijf") ? 4 : 8);
}

}  // namespace cltape::engine
