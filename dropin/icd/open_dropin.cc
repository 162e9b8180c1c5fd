#include "dropin/icd/open_dropin.h"

#include <array>
#include <cstdio>
#include <cstring>

#include "base/os/bare_library.h"

namespace cltape::internal {

const DropInHook* OpenDropIn() {
  const char* self = PathOfLibraryAt(reinterpret_cast<void*>(&OpenDropIn));
  const char* name = self != nullptr ? std::strrchr(self, '/') : nullptr;
  if (name == nullptr) return nullptr;
  std::array<char, FILENAME_MAX> path = {};
  std::snprintf(path.data(), path.size(), "%.*s/libOpenCL.so.1", static_cast<int>(name - self), self);
  void* symbol = FindInLibrary(path.data(), kDropInHookSymbol);
  const DropInHook* hook = symbol != nullptr ? reinterpret_cast<decltype(&CltapeDropInHook)>(symbol)() : nullptr;
  if (hook != nullptr && hook->version == DropInHook::kVersion) return hook;
  std::fprintf(stderr, "cltape: %s is missing, or is of another version than %s\n", path.data(), self);
  return nullptr;
}

}  // namespace cltape::internal
