#include "base/os/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <limits>
#include <span>

namespace cltape {
namespace {

int AddModule(dl_phdr_info* info, size_t /*size*/, void* modules) {
  Module module{info->dlpi_name != nullptr ? info->dlpi_name : "", std::numeric_limits<uintptr_t>::max(), 0};
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    module.begin = std::min<uintptr_t>(module.begin, info->dlpi_addr + segment.p_vaddr);
    module.end = std::max<uintptr_t>(module.end, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  if (module.end != 0) static_cast<std::vector<Module>*>(modules)->push_back(std::move(module));
  return 0;
}

// The program may be about to look at dlerror() for a call of its own.
void* Quietly(void* result) {
  if (result == nullptr) dlerror();
  return result;
}

}  // namespace

std::vector<Module> LoadedModules() {
  std::vector<Module> modules;
  dl_iterate_phdr(AddModule, &modules);
  return modules;
}

Module ModuleAt(const void* address) {
  for (Module& module : LoadedModules()) {
    if (module.Contains(address)) return std::move(module);
  }
  return {};
}

void* FindGlobalSymbol(const char* symbol) { return Quietly(dlsym(RTLD_DEFAULT, symbol)); }
void* FindNextSymbol(const char* symbol) { return Quietly(dlsym(RTLD_NEXT, symbol)); }

SharedLibrary::SharedLibrary(void* handle) : handle_(handle) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) module_ = ModuleAt(map->l_ld);
}

// Not RTLD_DEEPBIND, which would keep a driver's calls to itself: the sanitizers abort on it.
std::optional<SharedLibrary> SharedLibrary::Open(const std::string& name, std::string& error) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return SharedLibrary(handle);
  const char* reason = dlerror();
  error = reason != nullptr ? reason : name;
  return std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::Loaded(const std::string& name) {
  void* handle = Quietly(dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD));
  return handle != nullptr ? std::optional(SharedLibrary(handle)) : std::nullopt;
}

void* SharedLibrary::Find(const char* symbol) const { return Quietly(dlsym(handle_, symbol)); }

void* SharedLibrary::FindOwn(const char* symbol) const {
  void* address = Find(symbol);
  return module_.Contains(address) ? address : nullptr;
}

}  // namespace cltape
