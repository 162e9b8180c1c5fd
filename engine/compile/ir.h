// What all steps of the compiler ask of LLVM's IR.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <stdexcept>

#include "engine/protocol/messages.h"

namespace cltape::engine {

using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;

// Thrown for what a kernel uses that the engine lacks. The text fits "it uses ...".
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Declares the function if need be.
llvm::CallInst* CallByName(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments);

// Has the processor fetch what lies so many bytes on from `place`, to write there.
void FetchAhead(llvm::IRBuilderBase& builder, llvm::Value* place, uint64_t bytes);

// Calls that the compiler puts into a kernel for its own later steps. No pass of LLVM can see through them.
enum class Marker : uint8_t {
  kNone,
  kUnsetVariable,  // (pointer, variable): its life begins.
  kUnsetValue,     // (variable): its value at that time.
  kRead,           // (value): the same value, as it is read from a variable.
  kLine,           // A debugger can stop here.
  kCount,          // (counter)
  kAtomic,         // (pointer, operand, expected, operation, order, scope): the old value.
  kAwait,          // (event)
  kCollective,     // (value, index, collective, operation, of the group, of all): the result.
  kSeed,
  kBarrier,  // (site), in checked code.
  kClaim,    // (object, offset, site, granule), in tentative code: not 0 if the access may be made.
  kGiveUp,   // In tentative code. It never returns.
};
llvm::CallInst* CallMarker(llvm::IRBuilderBase& builder, Marker marker, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments);
Marker MarkerOf(const llvm::Value* value);
uint64_t ConstantArgument(const llvm::CallBase& call, unsigned index);

// The instructions of one class, in a list that changes to the function leave alone.
template <typename Kind>
std::vector<Kind*> AllOf(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* one = dyn_cast<Kind>(&instruction)) found.push_back(one);
  }
  return found;
}

// Puts what `replace` makes of each call in its place, unless that is null.
void ReplaceCalls(llvm::Function& function, llvm::function_ref<llvm::Value*(llvm::CallInst*)> replace);

// On a global variable: its position in BuildReply::variables.
inline constexpr llvm::StringLiteral kProgramVariableNote = "cltape.variable";

// On a load or a store that moves a struct's padding.
inline constexpr llvm::StringLiteral kPaddingNote = "cltape.padding";

// On one that moves a piece of an array as a vector.
inline constexpr llvm::StringLiteral kArrayNote = "cltape.array";

// On one that moves some lanes of a vector: the vector's alignment, and their offset in it.
inline constexpr llvm::StringLiteral kLanesNote = "cltape.lanes";

// On a function that the compiler has made of built-ins, and that counts as one.
inline constexpr llvm::StringLiteral kBuiltInAttribute = "cltape-built-in";

// Whether it is the program's own, and so gets checks.
inline bool IsOwn(const llvm::Function* function) {
  return function != nullptr && !function->isDeclaration() && !function->hasFnAttribute(kBuiltInAttribute);
}

// "sin" for "_Z3sinf".
llvm::StringRef PlainName(const llvm::Function& function);

// That of the built-in which is called; empty for any other call.
llvm::StringRef BuiltInName(const llvm::CallBase& call);

// Clang makes each kernel a shell around a function with its body.
inline constexpr llvm::StringLiteral kBodyPrefix = "__clang_ocl_kern_imp_";
llvm::Function& BodyOf(llvm::Function& kernel);

// Its entry in a kernel's list such as "kernel_arg_name"; empty if there is no such list.
llvm::StringRef ArgumentNote(const llvm::Argument& argument, llvm::StringRef list);

// An image or a sampler. From SPIR-V they come as pointers.
bool IsHandle(const llvm::Argument& argument);

// The program's own functions that `root` leads to, each after those that it calls.
std::vector<llvm::Function*> CalleesFirst(llvm::Function& root);

// The variables outside functions that these use, in the module's order.
std::vector<llvm::GlobalVariable*> GlobalsOf(const std::vector<llvm::Function*>& functions);

inline uint64_t NumberIn(const llvm::MDNode& list, unsigned index) {
  return llvm::mdconst::extract<llvm::ConstantInt>(list.getOperand(index))->getZExtValue();
}

inline Space SpaceOf(const llvm::Value* pointer) {
  return static_cast<Space>(pointer->getType()->getPointerAddressSpace());
}

inline unsigned LanesOf(const llvm::Type* type) {
  const auto* vector = dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

inline llvm::Type* WithLanes(llvm::Type* scalar, unsigned lanes) {
  return lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, lanes);
}

// A truth for each cell of the accesses of so many work-items; see Site::Discards().
llvm::Constant* DiscardedCells(llvm::LLVMContext& context, const Site& site, uint32_t granule, uint32_t items);

std::string FileName(llvm::StringRef spelling);
Location LocationOf(const llvm::DILocation& location);
Location LocationOf(const llvm::DISubprogram& function);

// Its name, place and element size. `declaration` may be null.
Variable VariableOf(const llvm::DIVariable* declaration, Space space, uint64_t size);
Variable VariableOf(const llvm::GlobalVariable& global);
llvm::DIGlobalVariable* DeclarationOf(const llvm::GlobalVariable& global);

}  // namespace cltape::engine
