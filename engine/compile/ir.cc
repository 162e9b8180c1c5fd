#include "engine/compile/ir.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/Path.h>

namespace cltape::engine {
namespace {

constexpr llvm::StringLiteral kMarkerPrefix = "cltape.";

const llvm::DIType* WithoutAliases(const llvm::DIType* type) {
  while (const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
    if (derived->getTag() == llvm::dwarf::DW_TAG_pointer_type) break;
    type = derived->getBaseType();
  }
  return type;
}

// Of a pointer, what it points to; of an array, its innermost element.
uint64_t ElementSizeOf(const llvm::DIType* type) {
  type = WithoutAliases(type);
  if (const auto* pointer = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type))
    type = WithoutAliases(pointer->getBaseType());
  while (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_array_type && !type->isVector()) {
    type = WithoutAliases(cast<llvm::DICompositeType>(type)->getBaseType());
  }
  return type != nullptr ? std::max<uint64_t>(1, type->getSizeInBits() / 8) : 1;
}

void AddGlobals(llvm::Value* value, llvm::SmallPtrSetImpl<llvm::Value*>& seen) {
  if (!isa<llvm::Constant>(value) || isa<llvm::ConstantData, llvm::Function>(value) || !seen.insert(value).second)
    return;
  for (llvm::Value* operand : cast<llvm::Constant>(value)->operands()) AddGlobals(operand, seen);
}

}  // namespace

llvm::CallInst* CallByName(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
}

void FetchAhead(llvm::IRBuilderBase& builder, llvm::Value* place, uint64_t bytes) {
  builder.CreateIntrinsic(llvm::Intrinsic::prefetch, {builder.getPtrTy()},
                          {builder.CreatePtrAdd(place, builder.getInt64(bytes)), builder.getInt32(1),
                           builder.getInt32(3), builder.getInt32(1)});
}

// Its name is the prefix, a letter for the marker, and what keeps it apart from those of other types.
llvm::CallInst* CallMarker(llvm::IRBuilderBase& builder, Marker marker, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments) {
  std::string name = kMarkerPrefix.str() + static_cast<char>('a' + static_cast<int>(marker));
  llvm::raw_string_ostream stream(name);
  stream << *result;
  for (const llvm::Value* argument : arguments) stream << ' ' << *argument->getType();
  return CallByName(builder, name, result, arguments);
}

Marker MarkerOf(const llvm::Value* value) {
  const auto* call = dyn_cast<llvm::CallInst>(value);
  llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  return name.consume_front(kMarkerPrefix) ? static_cast<Marker>(name.front() - 'a') : Marker::kNone;
}

uint64_t ConstantArgument(const llvm::CallBase& call, unsigned index) {
  return cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

void ReplaceCalls(llvm::Function& function, llvm::function_ref<llvm::Value*(llvm::CallInst*)> replace) {
  for (llvm::CallInst* call : AllOf<llvm::CallInst>(function)) {
    llvm::Value* result = replace(call);
    if (result == nullptr) continue;
    if (!call->use_empty()) call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
}

llvm::StringRef PlainName(const llvm::Function& function) {
  llvm::StringRef rest = function.getName();
  size_t length = 0;
  return rest.consume_front("_Z") && !rest.consumeInteger(10, length) ? rest.take_front(length) : function.getName();
}

llvm::StringRef BuiltInName(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  return callee != nullptr && !IsOwn(callee) ? PlainName(*callee) : "";
}

llvm::Function& BodyOf(llvm::Function& kernel) {
  for (const llvm::CallInst* call : AllOf<llvm::CallInst>(kernel)) {
    llvm::Function* callee = call->getCalledFunction();
    if (IsOwn(callee) && callee->getName().contains((kBodyPrefix + kernel.getName()).str())) return *callee;
  }
  return kernel;
}

llvm::StringRef ArgumentNote(const llvm::Argument& argument, llvm::StringRef list) {
  const llvm::MDNode* notes = argument.getParent()->getMetadata(list);
  return notes != nullptr ? cast<llvm::MDString>(notes->getOperand(argument.getArgNo()))->getString() : "";
}

bool IsHandle(const llvm::Argument& argument) {
  const llvm::StringRef type = ArgumentNote(argument, "kernel_arg_base_type");
  return type == "sampler_t" || (type.starts_with("image") && type.ends_with("_t"));
}

std::vector<llvm::Function*> CalleesFirst(llvm::Function& root) {
  std::vector<llvm::Function*> order;
  llvm::SmallPtrSet<llvm::Function*, 16> seen;
  const auto visit = [&](llvm::Function* function, const auto& recurse) -> void {
    if (!IsOwn(function) || !seen.insert(function).second) return;
    for (const llvm::CallInst* call : AllOf<llvm::CallInst>(*function)) recurse(call->getCalledFunction(), recurse);
    order.push_back(function);
  };
  visit(&root, visit);
  return order;
}

std::vector<llvm::GlobalVariable*> GlobalsOf(const std::vector<llvm::Function*>& functions) {
  llvm::SmallPtrSet<llvm::Value*, 16> seen;
  for (llvm::Function* function : functions) {
    for (llvm::Instruction& instruction : llvm::instructions(*function)) {
      for (llvm::Value* operand : instruction.operands()) AddGlobals(operand, seen);
    }
  }
  std::vector<llvm::GlobalVariable*> globals;
  for (llvm::GlobalVariable& global : functions.front()->getParent()->globals()) {
    if (seen.contains(&global)) globals.push_back(&global);
  }
  return globals;
}

llvm::Constant* DiscardedCells(llvm::LLVMContext& context, const Site& site, uint32_t granule, uint32_t items) {
  llvm::SmallVector<llvm::Constant*> truths;
  for (uint32_t at = 0; at < items * site.size; at += granule)
    truths.push_back(llvm::ConstantInt::getBool(context, site.Discards(at % site.size, granule)));
  return truths.size() == 1 ? truths[0] : llvm::ConstantVector::get(truths);
}

std::string FileName(llvm::StringRef spelling) { return llvm::sys::path::remove_leading_dotslash(spelling).str(); }

Location LocationOf(const llvm::DILocation& location) {
  return {FileName(location.getFilename()), location.getLine(), location.getColumn(),
          location.getScope()->getSubprogram()->getName().str()};
}

Location LocationOf(const llvm::DISubprogram& function) {
  return {FileName(function.getFilename()), function.getLine(), 0, function.getName().str()};
}

Variable VariableOf(const llvm::DIVariable* declaration, Space space, uint64_t size) {
  Variable variable{.space = space, .size = size};
  if (declaration == nullptr) return variable;
  variable.name = declaration->getName();
  variable.element = ElementSizeOf(declaration->getType());
  variable.declared = {FileName(declaration->getFilename()), declaration->getLine()};
  if (const auto* scope = llvm::dyn_cast_or_null<llvm::DILocalScope>(declaration->getScope()))
    variable.declared.function = scope->getSubprogram()->getName();
  return variable;
}

llvm::DIGlobalVariable* DeclarationOf(const llvm::GlobalVariable& global) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> declarations;
  global.getDebugInfo(declarations);
  return declarations.empty() ? nullptr : declarations.front()->getVariable();
}

Variable VariableOf(const llvm::GlobalVariable& global) {
  Variable variable = VariableOf(DeclarationOf(global), SpaceOf(&global),
                                 global.getDataLayout().getTypeAllocSize(global.getValueType()));
  if (DeclarationOf(global) == nullptr && !global.getName().starts_with("_"))  // SPIR-V's are "kernel.name".
    variable.name = global.getName().starts_with(".") ? "" : global.getName().substr(global.getName().find('.') + 1);
  if (const llvm::MDNode* note = global.getMetadata(kProgramVariableNote)) variable.in_program = NumberIn(*note, 0) + 1;
  return variable;
}

}  // namespace cltape::engine
