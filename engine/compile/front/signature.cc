#include "engine/compile/front/signature.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

namespace cltape::engine {
namespace {

std::string HintedType(const llvm::MDNode& hint) {
  const llvm::Type* type = cast<llvm::ValueAsMetadata>(hint.getOperand(0))->getType();
  const bool real = type->isFPOrFPVectorTy();
  const uint32_t size = type->getScalarSizeInBits() / 8;
  const auto* scalars = std::begin(kScalarTypes) + (real ? 8 : NumberIn(hint, 1) != 0 ? 0 : 4);
  const auto* scalar = std::find_if(scalars, std::end(kScalarTypes), [&](auto one) { return one.second == size; });
  return std::string(scalar->first) + (type->isVectorTy() ? std::to_string(LanesOf(type)) : "");
}

std::string AttributesOf(const llvm::Function& kernel) {
  std::vector<std::string> attributes;
  for (const std::string name : {"reqd_work_group_size", "work_group_size_hint"}) {
    const llvm::MDNode* sizes = kernel.getMetadata(name);
    if (sizes == nullptr) continue;
    const auto size = [&](unsigned axis) { return std::to_string(NumberIn(*sizes, axis)); };
    attributes.push_back(name + '(' + size(0) + ',' + size(1) + ',' + size(2) + ')');
  }
  if (const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint"))
    attributes.push_back("vec_type_hint(" + HintedType(*hint) + ')');
  return llvm::join(attributes, " ");
}

// A const array is a table, which can stay in memory.
uint64_t SizeInRegisters(llvm::AllocaInst& variable) {
  const auto declarations = llvm::findDVRDeclares(&variable);
  const auto* array =
      declarations.empty() ? nullptr : dyn_cast<llvm::DICompositeType>(declarations.front()->getVariable()->getType());
  const bool is_table = array != nullptr && array->getBaseType() != nullptr &&
                        array->getBaseType()->getTag() == llvm::dwarf::DW_TAG_const_type;
  llvm::Type* type = variable.getAllocatedType();
  return type->isAggregateType() && !is_table ? variable.getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
}

// The most that is alive at once, in the order of the source.
uint64_t PrivateSize(const std::vector<llvm::Function*>& callees_first) {
  std::map<const llvm::Function*, uint64_t> sizes;
  for (llvm::Function* function : callees_first) {
    uint64_t& most = sizes[function];
    uint64_t alive = 0;
    for (const llvm::CallInst* call : AllOf<llvm::CallInst>(*function)) {
      if (const auto* lifetime = dyn_cast<llvm::LifetimeIntrinsic>(call)) {
        const uint64_t size = isa<llvm::AllocaInst>(lifetime->getArgOperand(0))
                                  ? SizeInRegisters(*cast<llvm::AllocaInst>(lifetime->getArgOperand(0)))
                                  : 0;
        alive = lifetime->getIntrinsicID() == llvm::Intrinsic::lifetime_start ? alive + size
                                                                              : alive - std::min(alive, size);
      }
      most = std::max(most, alive + sizes[call->getCalledFunction()]);
    }
  }
  return sizes[callees_first.back()];
}

}  // namespace

KernelInfo DescribeKernel(const llvm::Function& kernel, const std::vector<llvm::Function*>& functions) {
  constexpr std::array<cl_uint, 4> kAddresses = {CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_GLOBAL,
                                                 CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL};
  KernelInfo info{{.name = kernel.getName().str(), .attributes = AttributesOf(kernel), .certain = true}};
  for (const llvm::Argument& argument : kernel.args()) {
    const auto text = [&](llvm::StringRef list) { return ArgumentNote(argument, list); };
    const auto qualifier = [&](llvm::StringRef word, cl_bitfield bit) {
      return text("kernel_arg_type_qual").contains(word) ? bit : 0;
    };
    info.signature.parameters.push_back({
        .name = text("kernel_arg_name").str(),
        .type = text("kernel_arg_type").str(),
        .address = text("kernel_arg_base_type") == "sampler_t"
                       ? CL_KERNEL_ARG_ADDRESS_PRIVATE
                       : kAddresses.at(NumberIn(*kernel.getMetadata("kernel_arg_addr_space"), argument.getArgNo())),
        .access = llvm::StringSwitch<cl_uint>(text("kernel_arg_access_qual"))
                      .Case("read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY)
                      .Case("write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
                      .Case("read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE)
                      .Default(CL_KERNEL_ARG_ACCESS_NONE),
        .qualifiers = qualifier("const", CL_KERNEL_ARG_TYPE_CONST) |
                      qualifier("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) |
                      qualifier("volatile", CL_KERNEL_ARG_TYPE_VOLATILE) | qualifier("pipe", CL_KERNEL_ARG_TYPE_PIPE),
    });
    info.plain_types.push_back(text("kernel_arg_base_type").str());
    llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    info.value_sizes.push_back(kernel.getDataLayout().getTypeAllocSize(type));
  }
  for (const llvm::GlobalVariable* global : GlobalsOf(functions)) {
    if (SpaceOf(global) == Space::kLocal) info.local_size += VariableOf(*global).size;
  }
  info.private_size = PrivateSize(functions);
  if (const llvm::MDNode* size = kernel.getMetadata("intel_reqd_sub_group_size"))
    info.required_sub_group_size = NumberIn(*size, 0);
  return info;
}

}  // namespace cltape::engine
