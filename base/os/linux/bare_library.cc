#include "base/os/bare_library.h"

#include <dlfcn.h>

namespace cltape {

const char* PathOfLibraryAt(const void* address) {
  Dl_info library = {};
  return dladdr(address, &library) != 0 ? library.dli_fname : nullptr;
}

void* FindInLibrary(const char* path, const char* symbol) {
  void* library = dlopen(path, RTLD_LAZY);
  return library != nullptr ? dlsym(library, symbol) : nullptr;
}

void* FindInProgram(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); }

void* FindAfterThisFile(const char* symbol) { return dlsym(RTLD_NEXT, symbol); }

bool OnlyLooksUp(int flags) { return (flags & RTLD_NOLOAD) != 0; }

// The dynamic linker remembers each name under which it has found a library.
void PinLibraryName(const char* name) {
  if (dlopen(name, RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlerror();
}

}  // namespace cltape
