#include "engine/compile/prepare/halves.h"

#include "engine/compile/overload.h"

namespace cltape::engine {
namespace {

bool IsHalf(const llvm::Value* value) { return value->getType()->getScalarType()->isHalfTy(); }

class HalfWidening {
 public:
  explicit HalfWidening(llvm::CallInst* call) : call_(call), name_(BuiltInName(*call)), b_(call) {}

  // Null if the call stays.
  llvm::Value* Run() {
    if (name_ == "read_imageh" || name_ == "write_imageh") return UseImage();
    if (name_.empty() || name_.starts_with("vload") || name_.starts_with("vstore") || name_ == "nan" ||
        name_ == "nextafter" || (!IsHalf(call_) && llvm::none_of(call_->args(), IsHalf)))
      return nullptr;
    std::optional<Overload> overload = Overload::Of(*call_->getCalledFunction());
    if (!overload) return nullptr;
    if (name_.starts_with("convert_half")) return ConvertToHalf(overload->parameters.front());
    return Compute(std::move(*overload));
  }

 private:
  llvm::Value* Widened(llvm::Value* value, llvm::Type* scalar) {
    if (!IsHalf(value)) return value;
    llvm::Type* type = value->getType()->getWithNewType(scalar);
    return scalar->isIntegerTy() ? b_.CreateBitCast(value, type) : b_.CreateFPExt(value, type);
  }

  llvm::AllocaInst* NewVariable(llvm::Type* type) const {
    llvm::BasicBlock& entry = call_->getFunction()->getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  }

  llvm::Value* UseImage() {
    llvm::SmallVector<llvm::Value*> arguments;
    for (llvm::Value* argument : call_->args()) arguments.push_back(Widened(argument, b_.getFloatTy()));
    std::string name = call_->getCalledFunction()->getName().str() + ".widened";
    name[name.find("imageh") + 5] = 'f';
    if (!IsHalf(call_)) return CallByName(b_, name, call_->getType(), arguments);
    return b_.CreateFPTrunc(CallByName(b_, name, call_->getType()->getWithNewType(b_.getFloatTy()), arguments),
                            call_->getType());
  }

  // An integer that float has to round is too large for half in any case.
  llvm::Value* ConvertToHalf(const Overload::Parameter& from) {
    llvm::Value* value = call_->getArgOperand(0);
    if (IsHalf(value)) return value;
    llvm::Type* floats = call_->getType()->getWithNewType(b_.getFloatTy());
    if (value->getType()->isIntOrIntVectorTy())
      value = from.is_unsigned() ? b_.CreateUIToFP(value, floats) : b_.CreateSIToFP(value, floats);
    return RoundToHalf(b_, value, name_);
  }

  llvm::Value* Compute(Overload overload) {
    const bool moves_bits = name_.ends_with("select") || name_.starts_with("shuffle");
    llvm::Type* wide = moves_bits ? b_.getInt16Ty() : name_ == "fma" ? b_.getDoubleTy() : b_.getFloatTy();
    llvm::Type* type = call_->getType();
    llvm::SmallVector<llvm::Value*> arguments;
    llvm::AllocaInst* second = nullptr;  // For a result that it stores.
    for (auto [parameter, argument] : llvm::zip(overload.parameters, call_->args())) {
      arguments.push_back(Widened(argument, wide));
      if (parameter.scalar != "Dh") continue;
      parameter.scalar = moves_bits ? "t" : wide->isDoubleTy() ? "d" : "f";
      if (parameter.pointer.empty()) continue;
      parameter.pointer = "P";
      arguments.back() = second = NewVariable(type->getWithNewType(wide));
    }
    // A denormal half is a normal float. Scaled down, it is a denormal float too.
    if (name_ == "isnormal")
      arguments[0] = b_.CreateFMul(arguments[0], llvm::ConstantFP::get(arguments[0]->getType(), 0x1p-112));
    const bool compares = type->isVectorTy() && (name_.starts_with("is") || name_ == "signbit");
    llvm::Value* result = overload.Call(b_,
                                        IsHalf(call_) ? type->getWithNewType(wide)
                                        : compares    ? type->getWithNewType(b_.getInt32Ty())
                                                      : type,
                                        arguments);
    if (second != nullptr) {
      b_.CreateStore(b_.CreateFPTrunc(b_.CreateLoad(second->getAllocatedType(), second), type),
                     call_->getArgOperand(call_->arg_size() - 1));
    }
    if (name_ == "fract") {
      llvm::Value* most = llvm::ConstantFP::get(result->getType(), 0x1.ffcp-1);
      result = b_.CreateSelect(b_.CreateFCmpOGT(result, most), most, result);
    }
    return IsHalf(call_) && !moves_bits ? b_.CreateFPTrunc(result, type) : b_.CreateTruncOrBitCast(result, type);
  }

  llvm::CallInst* call_;
  llvm::StringRef name_;
  llvm::IRBuilder<> b_;
};

}  // namespace

// Rounds to the nearest half, and steps to the next one if that went the wrong way.
llvm::Value* RoundToHalf(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::StringRef name) {
  llvm::Value* nearest = builder.CreateFPTrunc(value, value->getType()->getWithNewType(builder.getHalfTy()));
  if (!name.contains("_rt") || name.ends_with("_rte")) return nearest;
  llvm::Type* shorts = value->getType()->getWithNewType(builder.getInt16Ty());
  llvm::Value* back = builder.CreateFPExt(nearest, value->getType());
  llvm::Value* negative = builder.CreateFCmpOLT(value, llvm::Constant::getNullValue(value->getType()));
  llvm::Value* too_low = builder.CreateFCmpOLT(back, value);
  llvm::Value* too_high = builder.CreateFCmpOGT(back, value);
  llvm::Value* wrong = name.ends_with("p")   ? too_low
                       : name.ends_with("n") ? too_high
                                             : builder.CreateSelect(negative, too_low, too_high);
  llvm::Value* grows = builder.CreateXor(too_low, negative);
  llvm::Value* step = builder.CreateSelect(grows, builder.CreateZExt(wrong, shorts), builder.CreateSExt(wrong, shorts));
  return builder.CreateBitCast(builder.CreateAdd(builder.CreateBitCast(nearest, shorts), step), nearest->getType());
}

void WidenHalfBuiltIns(llvm::Function& function) {
  ReplaceCalls(function, [](llvm::CallInst* call) { return HalfWidening(call).Run(); });
}

}  // namespace cltape::engine
