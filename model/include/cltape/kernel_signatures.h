// Finds the kernels in OpenCL C source by their look. It is no parser: macros are not expanded, and
// both sides of an #if count.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cltape/opencl.h"

namespace cltape {

struct KernelParameter {
  std::string name;
  std::string type;  // As CL_KERNEL_ARG_TYPE_NAME has it: "float*".
  cl_kernel_arg_address_qualifier address = CL_KERNEL_ARG_ADDRESS_PRIVATE;
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  cl_kernel_arg_type_qualifier qualifiers = CL_KERNEL_ARG_TYPE_NONE;
};

struct KernelSignature {
  std::string name;
  std::vector<KernelParameter> parameters;
};

// Each name once, in the order of the source.
std::vector<KernelSignature> FindKernels(std::string_view source);

}  // namespace cltape
