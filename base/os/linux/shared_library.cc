#include "base/os/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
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

// The file's RPATH, LD_LIBRARY_PATH, its RUNPATH, then the system's folders. Null stands for the program.
std::vector<std::string> SearchFolders(const char* file = nullptr) {
  void* program = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  Dl_serinfo size{};
  if (program == nullptr || dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
  if (dlinfo(program, RTLD_DI_SERINFO, room.data()) != 0) return {};
  const auto* paths = reinterpret_cast<const Dl_serpath*>(reinterpret_cast<const char*>(room.data()) +
                                                          offsetof(Dl_serinfo, dls_serpath));
  std::vector<std::string> folders(size.dls_cnt);
  for (size_t i = 0; i < folders.size(); ++i) folders[i] = paths[i].dls_name;
  return folders;
}

// glibc leaves dls_flags at 0, so the system's folders are known only by their names.
bool IsSystemFolder(std::string_view folder) {
  if (folder.starts_with("/usr")) folder.remove_prefix(4);
  return folder == "/lib" || folder == "/lib64" ||
         (folder.starts_with("/lib/") && folder.rfind('/') == 4 && folder.find("-linux-") != std::string_view::npos);
}

// A name that leads the dynamic linker straight to its cache, which alone knows folders such as CUDA's. glibc compares
// versions as numbers there, and as text everywhere else. So "libX.so.01" is no loaded library and no file in a folder,
// but it is the cache's "libX.so.1". A name with no version stays as it is.
std::string NameInCache(std::string name) {
  constexpr std::string_view kBeforeVersion = ".so.";
  const size_t at = name.rfind(kBeforeVersion);
  return at != std::string::npos ? name.insert(at + kBeforeVersion.size(), "0") : name;
}

// What to open for each library of that name, in the dynamic linker's order: its cache comes before the system's
// folders, unless the program's own path has those too.
std::vector<std::string> Namesakes(const std::string& name) {
  std::vector<std::string> places = SearchFolders();
  auto system = places.end();
  while (system != places.begin() && IsSystemFolder(system[-1]) &&
         std::find(system, places.end(), system[-1]) == places.end()) {
    --system;
  }
  for (std::string& place : places) place += '/' + name;
  places.insert(system, NameInCache(name));
  return places;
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

std::vector<std::string> OwnSearchFolders() {
  const std::string file = ModuleAt(reinterpret_cast<const void*>(&AddModule)).path;
  return SearchFolders(file.empty() ? nullptr : file.c_str());
}

SharedLibrary::SharedLibrary(void* handle) : handle_(handle) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) module_ = ModuleAt(map->l_ld);
}

// Not RTLD_DEEPBIND, which would keep a driver's calls to itself: the sanitizers abort on it.
std::optional<SharedLibrary> SharedLibrary::Open(const std::string& name, bool (*wanted)(const SharedLibrary&),
                                                 std::string& error) {
  const auto open = [&](const std::string& place) -> std::optional<SharedLibrary> {
    if (void* handle = dlopen(place.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      const SharedLibrary library(handle);
      return wanted(library) ? std::optional(library) : std::nullopt;
    }
    const char* reason = dlerror();
    std::error_code ignored;
    if (error.empty() && (place == name || std::filesystem::exists(place, ignored))) {
      error = reason != nullptr ? reason : place;
    }
    return std::nullopt;
  };
  if (auto library = open(name); library || name.find('/') != std::string::npos) return library;
  for (const std::string& place : Namesakes(name)) {
    if (auto library = open(place)) return library;
  }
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
