// Barriers and collectives: where a work-item stops until the runtime lets it go on.
#include "engine/compile/instrument/translator.h"
#include "engine/compile/prepare/collectives.h"

namespace cltape::engine {

void Translator::Barrier(llvm::CallInst& call) {
  llvm::Value* flags = BuiltInName(call) == "wait_group_events" ? b_.getInt32(0) : Get(call.getArgOperand(0)).value;
  b_.CreateStore(b_.CreateZExt(flags, word_), InContext(offsetof(Context, fence)));
  Suspend({});
}

Translator::Tracked Translator::Collect(llvm::CallInst& call) {
  const Tracked operand = Get(call.getArgOperand(0));
  const Tracked index = Get(call.getArgOperand(1));
  RequireDefined(index, Operation::kAddress);
  llvm::Type* type = call.getType();
  const uint32_t size = layout_.getTypeStoreSize(type);
  const auto member = [&](size_t offset) {
    llvm::Value* number = b_.CreateZExt(LoadFixed(b_.getInt32Ty(), item_, offsetof(Item, number)), word_);
    llvm::Value* own = b_.CreateMul(number, b_.getInt64(sizeof(Exchange)));
    return b_.CreatePtrAdd(b_.CreatePtrAdd(LoadFixed(pointer_, context_, offsetof(Context, exchanges)), own),
                           b_.getInt64(offset));
  };
  const auto part = [&](size_t number) { return member(offsetof(Exchange, bytes) + number * size); };
  b_.CreateAlignedStore(operand.value, part(0), llvm::Align(1));
  b_.CreateAlignedStore(operand.unset, part(1), llvm::Align(1));
  b_.CreateStore(OriginIfUnset(operand), member(offsetof(Exchange, origin)));
  b_.CreateStore(b_.CreateZExt(index.value, word_), member(offsetof(Exchange, index)));
  kernel_.facts.collects = true;
  Suspend({.operation = static_cast<Operation>(ConstantArgument(call, 3)),
           .integers = type->isIntOrIntVectorTy(),
           .collective = CollectiveOf(call),
           .of_sub_group = ConstantArgument(call, 4) == 0,
           .of_all = ConstantArgument(call, 5) != 0,
           .size = size});
  return {b_.CreateAlignedLoad(type, part(2), llvm::Align(1)),
          b_.CreateAlignedLoad(UnsetTypeOf(type), part(3), llvm::Align(1)),
          b_.CreateLoad(word_, member(offsetof(Exchange, result_origin)))};
}

void Translator::Suspend(Site site) {
  if (escaped_ != nullptr)
    b_.CreateStore(llvm::Constant::getNullValue(pointer_), InContext(offsetof(Context, escaped)));
  CallMarker(b_, Marker::kBarrier, b_.getVoidTy(), b_.getInt32(NewSite(std::move(site))))->setDoesNotThrow();
  ListEscaped();
  b_.CreateStore(b_.CreateLoad(word_, InContext(offsetof(Context, local_since))), local_since_);
  b_.CreateStore(b_.getInt64(kFuel), fuel_);
  BreakIfAsked();
}

}  // namespace cltape::engine
