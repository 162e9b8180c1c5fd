#include "engine/compile/prepare/inexact.h"

#include "engine/compile/overload.h"

namespace cltape::engine {
namespace {

// "Relative Error as ULPs" of OpenCL C, for the full profile. It sets no bound for native_, so that gets the one of
// half_.
constexpr double kLooseUlps = 8192;
constexpr auto kUlps = std::to_array<std::pair<double, llvm::StringRef>>({
    {2, " cbrt log1p rsqrt "},
    {3, " exp exp2 exp10 expm1 log log2 log10 sqrt "},
    {4, " acos acosh asin asinh cos cosh cospi hypot sin sinh sinpi "},
    {5, " acospi asinpi atan atanh atanpi tan tanh "},
    {6, " atan2 atan2pi tanpi "},
    {16, " erf erfc pow pown powr rootn tgamma "},
});

// In double, whose own error is too small to count.
llvm::Value* Precisely(llvm::IRBuilder<>& b, Overload overload, llvm::CallInst& call) {
  llvm::Type* type = call.getType()->getWithNewType(b.getDoubleTy());
  llvm::SmallVector<llvm::Value*> arguments(call.args());
  for (auto [parameter, argument] : llvm::zip(overload.parameters, arguments)) {
    if (parameter.scalar != "f") continue;
    parameter.scalar = "d";
    argument = b.CreateFPExt(argument, type);
  }
  if (overload.name == "recip") return b.CreateFDiv(llvm::ConstantFP::get(type, 1), arguments[0]);
  return overload.name == "divide" ? b.CreateFDiv(arguments[0], arguments[1]) : overload.Call(b, type, arguments);
}

llvm::Value* Inexact(llvm::CallInst* call) {
  llvm::StringRef name = BuiltInName(*call);
  if (name.empty() || !call->getType()->getScalarType()->isFloatTy()) return nullptr;
  const bool loose = name.consume_front("native_") || name.consume_front("half_");
  const auto* row =
      llvm::find_if(kUlps, [&](const auto& one) { return one.second.contains((" " + name + " ").str()); });
  std::optional<Overload> overload = Overload::Of(*call->getCalledFunction());
  if (!overload || (!loose && row == kUlps.end())) return nullptr;
  overload->name = name;
  llvm::IRBuilder<> b(call);
  llvm::Value* precise = Precisely(b, std::move(*overload), *call);
  llvm::Type* doubles = precise->getType();
  llvm::Type* words = doubles->getWithNewType(b.getInt64Ty());
  llvm::Value* bits = b.CreateBitCast(precise, words);
  llvm::Value* seed = CallMarker(b, Marker::kSeed, b.getInt64Ty(), {});
  if (words->isVectorTy()) seed = b.CreateVectorSplat(LanesOf(words), seed);
  llvm::Value* hash = b.CreateMul(b.CreateXor(bits, seed), llvm::ConstantInt::get(words, 0x9e3779b97f4a7c15));
  // The power of two below it, with a random sign. One ULP is left for the rounding.
  llvm::Value* power = b.CreateOr(b.CreateAnd(bits, uint64_t{0x7ff} << 52), b.CreateAnd(hash, uint64_t{1} << 63));
  llvm::Value* error = b.CreateFMul(b.CreateBitCast(power, doubles),
                                    llvm::ConstantFP::get(doubles, ((loose ? kLooseUlps : row->first) - 1) * 0x1p-23));
  llvm::Value* rounded = b.CreateFPTrunc(precise, call->getType());
  llvm::Value* erring = b.CreateFPTrunc(b.CreateFAdd(precise, error), call->getType());
  // Exact results stay, since the specification prescribes many of them.
  llvm::Value* errs =
      b.CreateAnd(b.CreateFCmpONE(b.CreateFPExt(rounded, doubles), precise),
                  b.CreateAnd(b.createIsFPClass(rounded, llvm::fcNormal), b.createIsFPClass(erring, llvm::fcNormal)));
  return b.CreateSelect(errs, erring, rounded);
}

}  // namespace

void MakeInexact(llvm::Function& function, bool exact_sqrt) {
  ReplaceCalls(function, [&](llvm::CallInst* call) {
    return exact_sqrt && BuiltInName(*call) == "sqrt" ? nullptr : Inexact(call);
  });
}

}  // namespace cltape::engine
