// Calls: of the program's own functions, of built-ins, and of the compiler's markers.
#include <llvm/ADT/StringSwitch.h>

#include "engine/compile/instrument/translator.h"
#include "engine/compile/prepare/built_ins.h"
#include "engine/compile/prepare/prepare.h"

namespace cltape::engine {
namespace {

// These only move the bits of their first arguments, as the last one says.
bool MovesBits(llvm::StringRef name) {
  return name == "select" || name == "bitselect" || name == "shuffle" || name == "shuffle2" || name == "rotate" ||
         name == "amd_bitalign" || name == "amd_bytealign";
}

}  // namespace

void Translator::Lack(const llvm::CallInst& call) { throw Unsupported("the built-in " + BuiltInName(call).str()); }

Translator::Tracked Translator::TranslateCall(llvm::CallInst& call) {
  if (call.isInlineAsm()) throw Unsupported("inline assembly");
  if (call.getCalledFunction() == nullptr) throw Unsupported("a call through a pointer or a block");
  if (MarkerOf(&call) != Marker::kNone) return TranslateMarker(call);
  if (IsOwn(call.getCalledFunction())) return CallOwn(call);
  const llvm::StringRef name = BuiltInName(call);
  if (name.starts_with("get_image_")) return AskImage(call);
  if (name == "get_fence" || name.starts_with("__to_")) return AskSpace(call);
  if (name.starts_with("get_")) return Resized(AskGeometry(call), call.getType());
  if (name.starts_with("read_image") || name.starts_with("write_image")) return UseImage(call);
  if (name == "printf") return Print(call);
  if (AsyncCopyElementSize(call) != 0) return AsLoaded(CopyAsync(call), call.getType());
  if (name == "__translate_sampler_initializer") return AsLoaded(Get(call.getArgOperand(0)), call.getType());
  if (name.starts_with("llvm.expect")) return Get(call.getArgOperand(0));
  if (IsBarrier(call)) {
    Barrier(call);
  } else if (name == "atomic_work_item_fence") {
    CallHook(offsetof(Hooks, fence), b_.getVoidTy(),
             {Get(call.getArgOperand(0)).value, Get(call.getArgOperand(1)).value, Get(call.getArgOperand(2)).value});
  } else if (name == "llvm.trap" || name == "llvm.debugtrap") {
    CallHook(offsetof(Hooks, trap), b_.getVoidTy(), {b_.getInt32(NewSite({}))});
  } else if (name == "__bad_block") {
    CallHook(offsetof(Hooks, trap), b_.getVoidTy(),
             {b_.getInt32(NewSite({.alignment = static_cast<uint32_t>(ConstantArgument(call, 0))}))});
  } else if (!call.getType()->isVoidTy()) {
    return CallPure(call);
  } else if (!name.ends_with("mem_fence") && !name.starts_with("llvm.")) {
    Lack(call);
  }
  return {};
}

Translator::Tracked Translator::TranslateMarker(llvm::CallInst& call) {
  const auto argument = [&](unsigned index) { return Get(call.getArgOperand(index)); };
  switch (MarkerOf(&call)) {
    case Marker::kUnsetValue: {
      llvm::Type* type = TypeOf(call.getType());
      llvm::Value* ones = llvm::Constant::getAllOnesValue(UnsetTypeOf(type));
      const uint64_t variable = ConstantArgument(call, 0) + 1;
      return AsLoaded({b_.CreateBitCast(ones, type), ones, b_.getInt64(variable << origin::kVariableShift)},
                      call.getType());
    }
    case Marker::kRead: {
      Tracked value = argument(0);
      value.origin = OriginAtRead(value.origin, NewSite({}));
      return value;
    }
    case Marker::kAtomic:
      return TranslateAtomic(call);
    case Marker::kCollective:
      return Collect(call);
    case Marker::kSeed:
      return Defined(LoadFixed(word_, context_, offsetof(Context, seed)));
    case Marker::kCount: {
      llvm::Value* counters = LoadFixed(pointer_, context_, offsetof(Context, counters));
      llvm::Value* counter = b_.CreateGEP(word_, counters, argument(0).value);
      b_.CreateStore(b_.CreateAdd(b_.CreateLoad(word_, counter), b_.getInt64(1)), counter);
      return {};
    }
    case Marker::kAwait:
      RequireDefined(argument(0), Operation::kBranch);
      CallHook(offsetof(Hooks, await), b_.getVoidTy(), {b_.getInt32(NewSite({})), argument(0).value});
      return {};
    case Marker::kUnsetVariable:
      UnsetVariable(call);
      return {};
    default:
      MarkLine();
      return {};
  }
}

Translator::Tracked Translator::CallOwn(llvm::CallInst& call) {
  llvm::SmallVector<llvm::Value*> arguments = {context_, item_};
  for (llvm::Value* argument : call.args()) arguments.append(Parts(Get(argument)));
  llvm::Value* result = b_.CreateCall(kernel_.checked[call.getCalledFunction()], arguments);
  if (call.getType()->isVoidTy()) return {};
  llvm::SmallVector<llvm::Value*, 4> parts;
  while (parts.size() < result->getType()->getStructNumElements())
    parts.push_back(b_.CreateExtractValue(result, parts.size()));
  return FromParts(parts);
}

// The bodies of built-ins get no checks, since they branch on their inputs. A rule stands in for each.
Translator::Tracked Translator::CallPure(llvm::CallInst& call) {
  const llvm::StringRef name = BuiltInName(call);
  llvm::Function* callee = call.getCalledFunction();
  callee->setCallingConv(llvm::CallingConv::C);
  llvm::SmallVector<Tracked, 3> in;
  llvm::SmallVector<llvm::Value*, 3> values;
  for (llvm::Value* argument : call.args()) {
    if (TypeOf(argument->getType()) != argument->getType()) Lack(call);
    in.push_back(Get(argument));
    values.push_back(in.back().value);
  }
  if (TypeOf(call.getType()) != call.getType()) Lack(call);
  llvm::Value* result = b_.CreateCall(callee, values);
  if (name.starts_with("convert_")) result = b_.CreateFreeze(result);
  if (llvm::all_of(in, IsDefined)) return Defined(result);

  llvm::Type* type = result->getType();
  if (name == "mad" || name == "fma" || name.starts_with("llvm.fmuladd"))
    return {result, Either(Either(in[0].unset, in[1].unset), in[2].unset), OriginOf(in, true)};
  if (MovesBits(name) || name == "upsample") {
    const size_t moved = MovesBits(name) ? in.size() - 1 : in.size();
    for (size_t i = 0; i < moved; ++i) values[i] = b_.CreateBitCast(in[i].unset, values[i]->getType());
    llvm::Value* unset = b_.CreateBitCast(b_.CreateCall(callee, values), UnsetTypeOf(type));
    if (moved == in.size() || IsDefined(in.back())) return {result, unset, OriginOf(in, false)};
    llvm::Value* chooser = name == "bitselect" ? in.back().unset : Spread(in.back(), type);
    return {result, Either(unset, chooser),
            b_.CreateSelect(AnyUnset(in.back()), OriginOf(in.back(), true), OriginOf(in, false))};
  }
  if (name == "cross" || name.ends_with("normalize")) {
    const unsigned lanes = name == "cross" ? 3 : LanesOf(type);
    for (Tracked& operand : in) {
      llvm::Value* any = b_.getFalse();
      for (unsigned lane = 0; lane < lanes && type->isVectorTy(); ++lane)
        any = b_.CreateOr(b_.CreateIsNotNull(b_.CreateExtractElement(operand.unset, lane)), any);
      if (type->isVectorTy()) operand.unset = any;
    }
  }
  return ByLane(result, in);
}

Translator::Tracked Translator::AskGeometry(llvm::CallInst& call) {
  using enum Geometry;
  const llvm::StringRef name = BuiltInName(call).drop_front(4);
  const auto entry = [&](Geometry row, llvm::Value* column) {
    const size_t start = offsetof(Context, geometry) + static_cast<size_t>(row) * sizeof(Context::geometry[0]);
    return LoadFixed(word_, b_.CreateGEP(word_, context_, column), start);
  };
  const auto local_id = [&](llvm::Value* axis) {
    llvm::Value* id = LoadFixed(b_.getInt32Ty(), b_.CreateGEP(b_.getInt32Ty(), item_, axis), offsetof(Item, id));
    return b_.CreateSelect(b_.CreateICmpULT(axis, b_.getInt64(3)), b_.CreateZExt(id, word_), b_.getInt64(0));
  };
  if (name == "work_dim") return Defined(LoadFixed(word_, context_, offsetof(Context, dimensions)));
  if (name == "local_linear_id")
    return Defined(b_.CreateZExt(LoadFixed(b_.getInt32Ty(), item_, offsetof(Item, number)), word_));
  if (name == "global_linear_id") {
    llvm::Value* id = b_.getInt64(0);
    for (const int dimension : {2, 1, 0}) {
      llvm::Value* axis = b_.getInt64(dimension);
      llvm::Value* own = b_.CreateSub(b_.CreateAdd(entry(kFirstId, axis), local_id(axis)), entry(kGlobalOffset, axis));
      id = b_.CreateAdd(b_.CreateMul(id, entry(kGlobalSize, axis)), own);
    }
    return Defined(id);
  }
  const Geometry row = llvm::StringSwitch<Geometry>(name)
                           .Case("global_size", kGlobalSize)
                           .Case("global_offset", kGlobalOffset)
                           .Case("local_size", kLocalSize)
                           .Case("enqueued_local_size", kEnqueuedLocalSize)
                           .Case("num_groups", kGroups)
                           .Case("group_id", kGroupId)
                           .Case("global_id", kFirstId)
                           .Default(kCount);
  if (row == kCount && name != "local_id") Lack(call);
  const Tracked dimension = Get(call.getArgOperand(0));
  llvm::Value* axis = b_.CreateZExt(dimension.value, word_);
  axis = b_.CreateSelect(b_.CreateICmpULT(axis, b_.getInt64(3)), axis, b_.getInt64(3));
  return ByLane(row == kCount     ? local_id(axis)
                : row == kFirstId ? b_.CreateAdd(entry(row, axis), local_id(axis))
                                  : entry(row, axis),
                dimension);
}

Translator::Tracked Translator::Print(llvm::CallInst& call) {
  using Kind = PrintedValue::Kind;
  llvm::AllocaInst* room =
      llvm::IRBuilder<>(setup_).CreateAlloca(llvm::ArrayType::get(b_.getInt8Ty(), call.arg_size() * kLargestValue));
  Site site{Operation::kPrint};
  for (llvm::Value* source : call.args()) {
    const Tracked argument = AsStored(Get(source));
    llvm::Type* type = argument.value->getType();
    if (type->isAggregateType()) Lack(call);
    RequireDefined(argument, Operation::kPrint);
    b_.CreateAlignedStore(argument.value, b_.CreatePtrAdd(room, b_.getInt64(site.printed.size() * kLargestValue)),
                          llvm::Align(1));
    site.printed.push_back({source->getType()->isPointerTy() ? Kind::kPointer
                            : type->isFPOrFPVectorTy()       ? Kind::kFloat
                                                             : Kind::kInteger,
                            LanesOf(type), type->getScalarSizeInBits() / 8});
  }
  return Defined(CallHook(offsetof(Hooks, print), b_.getInt32Ty(), {b_.getInt32(NewSite(site)), room}));
}

Translator::Tracked Translator::CopyAsync(llvm::CallInst& call) {
  const auto argument = [&](unsigned index) { return Get(call.getArgOperand(index)); };
  const uint32_t size = AsyncCopyElementSize(call);
  const Tracked stride = call.arg_size() == 5 ? argument(3) : Defined(b_.getInt64(1));
  const Tracked event = argument(call.arg_size() - 1);
  for (const Tracked& number : {argument(2), stride, event}) RequireDefined(number, Operation::kAddress);
  return Defined(CallHook(offsetof(Hooks, copy), word_,
                          {b_.getInt32(NewSite({.size = size, .alignment = size, .lane = 1})), argument(0).object,
                           CheckedOffset(argument(0)), argument(1).object, CheckedOffset(argument(1)),
                           b_.CreateZExt(argument(2).value, word_), b_.CreateZExt(stride.value, word_), event.value}));
}

// get_fence, and to_global with its like.
Translator::Tracked Translator::AskSpace(llvm::CallInst& call) {
  const llvm::StringRef name = BuiltInName(call);
  const Tracked pointer = Get(call.getArgOperand(0));
  llvm::Value* space = CallHook(offsetof(Hooks, space), b_.getInt32Ty(), {pointer.object, pointer.value});
  const Space wanted = name == "get_fence" ? Space::kLocal : SpaceOf(&call);
  llvm::Value* is_there = b_.CreateICmpEQ(space, b_.getInt32(static_cast<uint32_t>(wanted)));
  if (name == "get_fence")
    return Defined(b_.CreateSelect(is_there, b_.getInt32(kLocalFence), b_.getInt32(kGlobalFence)));
  return TranslateSelect(Defined(is_there), pointer, Get(llvm::Constant::getNullValue(call.getType())));
}

}  // namespace cltape::engine
