// The driver that a real loader opens (cl_khr_icd). It only leads to the drop-in beside it, so that a process has one
// backend, whichever way its calls come. It can't link the drop-in: that name may stand for the loader by now.
#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

#include "backends/real/dropin_hook.h"

namespace {

using cltape::internal::DropInHook;

const DropInHook* OpenDropIn() {
  Dl_info self = {};
  const char* name =
      dladdr(reinterpret_cast<void*>(&OpenDropIn), &self) != 0 ? std::strrchr(self.dli_fname, '/') : nullptr;
  if (name == nullptr) return nullptr;
  std::array<char, PATH_MAX> path = {};
  std::snprintf(path.data(), path.size(), "%.*s/libOpenCL.so.1", static_cast<int>(name - self.dli_fname),
                self.dli_fname);
  void* library = dlopen(path.data(), RTLD_LAZY);
  void* symbol = library != nullptr ? dlsym(library, cltape::internal::kDropInHookSymbol) : nullptr;
  const DropInHook* hook = symbol != nullptr ? reinterpret_cast<decltype(&CltapeDropInHook)>(symbol)() : nullptr;
  if (hook != nullptr && hook->version == DropInHook::kVersion) return hook;
  std::fprintf(stderr, "cltape: %s is missing, or is of another version than %s\n", path.data(), self.dli_fname);
  return nullptr;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  const DropInHook* hook = OpenDropIn();
  return hook != nullptr ? hook->icd_function(func_name) : nullptr;
}
