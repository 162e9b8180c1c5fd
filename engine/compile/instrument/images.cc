// The built-ins that take an image.
#include <llvm/ADT/StringSwitch.h>

#include "engine/compile/instrument/translator.h"
#include "engine/compile/prepare/built_ins.h"

namespace cltape::engine {
namespace {

using internal::ColorKind;

constexpr unsigned kColorLanes = 4;

// The rest of a vector of coordinates is ignored.
unsigned CoordinatesOf(const llvm::CallInst& call) {
  const llvm::StringRef type = call.getCalledFunction()->getName().split("ocl_image").second;
  return type.front() - '0' + (type.drop_front(2).starts_with("_array") ? 1 : 0);
}

}  // namespace

Translator::Tracked Translator::AskImage(llvm::CallInst& call) {
  using enum ImageFact;
  const llvm::StringRef name = BuiltInName(call).drop_front(10);
  llvm::Value* image = b_.CreateIntToPtr(Get(call.getArgOperand(0)).value, pointer_);
  const auto answer = [&](size_t fact) {
    return b_.CreateTrunc(LoadFixed(word_, image, offsetof(ImageFacts, answers) + fact * sizeof(uint64_t)),
                          call.getType()->getScalarType());
  };
  if (name == "dim") {
    llvm::Value* sizes = llvm::Constant::getNullValue(call.getType());
    for (size_t axis = 0; axis < std::min(3U, LanesOf(call.getType())); ++axis)
      sizes = b_.CreateInsertElement(sizes, answer(axis), axis);
    return Defined(sizes);
  }
  const ImageFact fact = llvm::StringSwitch<ImageFact>(name)
                             .Case("width", kWidth)
                             .Case("height", kHeight)
                             .Case("depth", kDepth)
                             .Case("array_size", kArraySize)
                             .Case("channel_data_type", kChannelType)
                             .Case("channel_order", kChannelOrder)
                             .Default(kCount);
  if (fact == kCount) Lack(call);
  return Defined(answer(static_cast<size_t>(fact)));
}

Translator::Tracked Translator::UseImage(llvm::CallInst& call) {
  const llvm::StringRef name = BuiltInName(call);
  const bool writes = name.starts_with("write");
  const bool samples = call.getCalledFunction()->getName().contains("ocl_sampler");
  if (call.arg_size() != (writes || samples ? 3 : 2)) Lack(call);
  Tracked at = Get(call.getArgOperand(samples ? 2 : 1));
  if (at.value->getType()->isVectorTy())
    at.unset = b_.CreateShuffleVector(at.unset, llvm::ArrayRef({0, 1, 2}).take_front(CoordinatesOf(call)));
  RequireDefined(at, Operation::kAddress);
  at.value = b_.CreateSelect(AnyUnset(at), llvm::Constant::getNullValue(at.value->getType()), at.value);
  const Tracked color = writes ? Get(call.getArgOperand(2)) : Defined(b_.getInt64(0));
  const ColorKind kind = name.ends_with("f")    ? ColorKind::kFloat
                         : name.ends_with("ui") ? ColorKind::kUint
                                                : ColorKind::kInt;
  const uint32_t site = NewSite({.operation = writes    ? Operation::kWritePixel
                                              : samples ? Operation::kSample
                                                        : Operation::kReadPixel,
                                 .color = static_cast<uint8_t>(kind),
                                 .integers = at.value->getType()->isIntOrIntVectorTy(),
                                 .size = sizeof(cl_float4)});
  llvm::Value* image = Get(call.getArgOperand(0)).value;
  llvm::Value* settings = samples ? Get(call.getArgOperand(1)).value : b_.getInt64(0);
  const auto in_line = [&](llvm::BasicBlock* otherwise) {
    llvm::Value* lanes =
        ReadPixel(b_.CreateIntToPtr(image, pointer_), at.value, CoordinatesOf(call), settings, kind, otherwise);
    return Defined(b_.CreateBitCast(lanes, call.getType()));
  };
  const auto in_runtime = [&] {
    if (writes) PassValue(color);
    b_.CreateAlignedStore(at.value, InContext(offsetof(Context, value) + sizeof(cl_float4)), llvm::Align(1));
    llvm::Value* origin =
        CallHook(offsetof(Hooks, image), word_, {image, b_.getInt32(site), OriginIfUnset(color), settings});
    return writes ? Tracked() : TakeValue(call.getType(), origin);
  };
  const bool gives_lanes = LanesOf(call.getType()) == kColorLanes && call.getType()->getScalarSizeInBits() == 32;
  return InLineOrNot(gives_lanes && kernel_.facts.sites[site].integers && SpendOnLongCheck(), in_line, in_runtime);
}

// As the runtime's ReadImage() does it, where the sampler has no filter and no scale.
llvm::Value* Translator::ReadPixel(llvm::Value* image, llvm::Value* at, unsigned axes, llvm::Value* settings,
                                   ColorKind kind, llvm::BasicBlock* otherwise) {
  llvm::Value* mode = b_.CreateAnd(settings, sampler::kNormalized | sampler::kAddressing | sampler::kLinear);
  llvm::Value* inside = b_.getTrue();
  llvm::Value* offset = b_.getInt64(0);
  for (unsigned axis = 0; axis < axes; ++axis) {
    llvm::Value* given = at->getType()->isVectorTy() ? b_.CreateExtractElement(at, axis) : at;
    llvm::Value* last = LoadFixed(b_.getInt32Ty(), image, offsetof(ImageFacts, last) + axis * sizeof(int32_t));
    llvm::Value* nearest = b_.CreateBinaryIntrinsic(
        llvm::Intrinsic::smin, b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, given, b_.getInt32(0)), last);
    inside = b_.CreateAnd(b_.CreateICmpEQ(nearest, given), inside);
    llvm::Value* stride = LoadFixed(word_, image, offsetof(ImageFacts, strides) + axis * sizeof(uint64_t));
    offset = b_.CreateAdd(b_.CreateMul(b_.CreateZExt(nearest, word_), stride), offset);
  }
  const auto is = [&](uint64_t bits) { return b_.CreateICmpEQ(mode, b_.getInt64(bits)); };
  llvm::Value* end =
      LoadFixed(word_, image, offsetof(ImageFacts, ends_in_line) + static_cast<size_t>(kind) * sizeof(uint64_t));
  GoOnIf(b_.CreateAnd(
             b_.CreateOr(is(sampler::kClampToEdge), b_.CreateAnd(inside, b_.CreateOr(is(0), is(sampler::kClamp)))),
             b_.CreateICmpULT(offset, end)),
         otherwise);

  llvm::Type* words = WithLanes(b_.getInt32Ty(), kColorLanes);
  llvm::Value* pixel = b_.CreatePtrAdd(LoadFixed(pointer_, image, offsetof(ImageFacts, base)), offset);
  llvm::Value* from_bytes =
      b_.CreateZExt(b_.CreateAlignedLoad(WithLanes(b_.getInt8Ty(), kColorLanes), pixel, llvm::Align(1)), words);
  if (kind == ColorKind::kFloat) {
    llvm::Type* floats = WithLanes(b_.getFloatTy(), kColorLanes);
    from_bytes = b_.CreateBitCast(
        b_.CreateFMul(b_.CreateSIToFP(from_bytes, floats), llvm::ConstantFP::get(floats, 1.0F / UINT8_MAX)), words);
  }
  llvm::Value* lanes =
      b_.CreateSelect(b_.CreateIsNotNull(LoadFixed(b_.getInt32Ty(), image, offsetof(ImageFacts, has_bytes))),
                      from_bytes, b_.CreateAlignedLoad(words, pixel, llvm::Align(1)));
  return b_.CreateOr(b_.CreateAnd(lanes, LoadFixed(words, image, offsetof(ImageFacts, kept))),
                     LoadFixed(words, image, offsetof(ImageFacts, given)));
}

}  // namespace cltape::engine
