// The driver that a real loader opens (cl_khr_icd). It only leads to the drop-in beside it, so that a process has one
// backend, whichever way its calls come. It can't link the drop-in: that name may stand for the loader by now.

#include <array>
#include <cstdio>
#include <cstring>

#include "backends/real/dropin_hook.h"
#include "base/os/bare_library.h"

namespace {

using cltape::internal::DropInHook;

const DropInHook* OpenDropIn() {
  const char* self = cltape::PathOfLibraryAt(reinterpret_cast<void*>(&OpenDropIn));
  const char* name = self != nullptr ? std::strrchr(self, '/') : nullptr;
  if (name == nullptr) return nullptr;
  std::array<char, FILENAME_MAX> path = {};
  std::snprintf(path.data(), path.size(), "%.*s/libOpenCL.so.1", static_cast<int>(name - self), self);
  void* symbol = cltape::FindInLibrary(path.data(), cltape::internal::kDropInHookSymbol);
  const DropInHook* hook = symbol != nullptr ? reinterpret_cast<decltype(&CltapeDropInHook)>(symbol)() : nullptr;
  if (hook != nullptr && hook->version == DropInHook::kVersion) return hook;
  std::fprintf(stderr, "cltape: %s is missing, or is of another version than %s\n", path.data(), self);
  return nullptr;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  const DropInHook* hook = OpenDropIn();
  return hook != nullptr ? hook->icd_function(func_name) : nullptr;
}
