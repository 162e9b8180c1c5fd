// Finds the kernels in OpenCL C source by their look. It is no parser: macros are not expanded, and
// both sides of an #if count.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/opencl.h"
#include "language/build_options.h"

namespace cltape {

struct KernelParameter {
  std::string name;
  std::string type;  // As CL_KERNEL_ARG_TYPE_NAME has it: "float*".
  cl_kernel_arg_address_qualifier address = CL_KERNEL_ARG_ADDRESS_PRIVATE;
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  cl_kernel_arg_type_qualifier qualifiers = CL_KERNEL_ARG_TYPE_NONE;

  // A kernel can cast the const of a pointer away, and `trust_const` says that it doesn't.
  bool IsReadOnly(bool trust_const = true) const {
    if (access != CL_KERNEL_ARG_ACCESS_NONE) return access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    return address == CL_KERNEL_ARG_ADDRESS_CONSTANT || (trust_const && (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0);
  }

  bool operator==(const KernelParameter&) const = default;
};

struct KernelSignature {
  std::string name;
  std::vector<KernelParameter> parameters;
  std::string attributes = {};  // As CL_KERNEL_ATTRIBUTES has them: "reqd_work_group_size(8,8,1)".
  bool certain = false;         // Nothing suggests that a macro or an #if changes the parameters.
};

// Each name once, in the order of the source.
std::vector<KernelSignature> FindKernels(std::string_view source);

// The attributes in a piece of source, in the form of KernelSignature.
std::string FindAttributes(std::string_view source);

// All that a -D, a #define or a typedef makes of a name.
std::set<std::string> TypeDefinitions(std::string_view name, std::string_view source,
                                      const std::vector<BuildOption>& options);

// The scalar types of OpenCL C with their sizes: the signed integers, the unsigned ones, and the floats.
inline constexpr std::pair<std::string_view, uint32_t> kScalarTypes[] = {
    {"char", 1}, {"short", 2}, {"int", 4},  {"long", 8},  {"uchar", 1},  {"ushort", 2},
    {"uint", 4}, {"ulong", 8}, {"half", 2}, {"float", 4}, {"double", 8},
};

// The size of a scalar or vector type of OpenCL C, such as "float3"; 0 for any other type.
uint64_t BuiltInTypeSize(std::string_view type);

}  // namespace cltape
