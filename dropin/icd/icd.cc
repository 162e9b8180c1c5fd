// The driver that a real loader opens (cl_khr_icd). It only leads to the drop-in, so that a process has one backend,
// whichever way its calls come.
#include "dropin/icd/open_dropin.h"

extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  const auto* hook = cltape::internal::OpenDropIn();
  return hook != nullptr ? hook->icd_function(func_name) : nullptr;
}
