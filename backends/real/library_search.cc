#include "backends/real/library_search.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "backends/real/dropin_hook.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::internal {
namespace {

// The program's RPATH, LD_LIBRARY_PATH, its RUNPATH, then the system's folders.
std::vector<std::string> SearchFolders() {
  void* program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (program == nullptr || dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
  if (dlinfo(program, RTLD_DI_SERINFO, room.data()) != 0) return {};
  const auto* paths = reinterpret_cast<const Dl_serpath*>(reinterpret_cast<const char*>(room.data()) +
                                                          offsetof(Dl_serinfo, dls_serpath));
  std::vector<std::string> folders;
  folders.reserve(size.dls_cnt);
  for (size_t i = 0; i < size.dls_cnt; ++i) folders.emplace_back(paths[i].dls_name);
  return folders;
}

// glibc leaves dls_flags at 0, so the system's folders are known only by their names.
bool IsSystemFolder(std::string_view folder) {
  if (folder.starts_with("/usr")) folder.remove_prefix(4);
  return folder == "/lib" || folder == "/lib64" ||
         (folder.starts_with("/lib/") && folder.rfind('/') == 4 && folder.find("-linux-") != std::string_view::npos);
}

// The cache has had several layouts, and all of them end in a table of whole paths as C strings.
std::vector<std::string> CachedPaths(const std::string& name) {
  std::string cache;
  if (FILE* file = std::fopen("/etc/ld.so.cache", "rbe")) {
    std::array<char, 4096> block{};
    while (const size_t size = std::fread(block.data(), 1, block.size(), file)) cache.append(block.data(), size);
    std::fclose(file);
  }
  const std::string ending = '/' + name + '\0';
  std::vector<std::string> paths;
  for (size_t at = cache.find(ending); at != std::string::npos; at = cache.find(ending, at + 1)) {
    const char* path = cache.c_str() + (cache.rfind('\0', at) + 1);
    if (*path == '/') paths.emplace_back(path);
  }
  // ldconfig reads the system's folders last, and the table of strings has an order of its own.
  std::ranges::stable_partition(paths,
                                [](std::string_view path) { return !IsSystemFolder(path.substr(0, path.rfind('/'))); });
  return paths;
}

// Every file of that name, in the dynamic linker's order.
std::vector<std::string> PathsOf(const std::string& name) {
  std::vector<std::string> folders = SearchFolders();
  auto system = folders.end();
  while (system != folders.begin() && IsSystemFolder(system[-1]) &&
         std::find(system, folders.end(), system[-1]) == folders.end()) {
    --system;
  }
  std::vector<std::string> paths;
  paths.reserve(folders.size());
  for (const std::string& folder : folders) paths.push_back(Format("{}/{}", folder, name));
  const std::vector<std::string> cached = CachedPaths(name);
  paths.insert(paths.begin() + (system - folders.begin()), cached.begin(), cached.end());
  std::erase_if(paths, [](const std::string& path) { return access(path.c_str(), F_OK) != 0; });
  return paths;
}

class Search {
 public:
  std::optional<SharedLibrary> ByName(const std::string& name) {
    if (auto library = Try(name)) return library;
    if (name.find('/') != std::string::npos) return std::nullopt;
    for (const std::string& path : PathsOf(name)) {
      if (auto library = Try(path)) return library;
    }
    return std::nullopt;
  }

  // Python wheels bring a loader of their own, under a name such as libOpenCL-cf4d6695.so.1.2.
  std::optional<SharedLibrary> RenamedLoader() {
    for (const Module& module : LoadedModules()) {
      if (module.path.find("/libOpenCL-") == std::string::npos) continue;
      if (auto library = Try(module.path)) return library;
    }
    return std::nullopt;
  }

  const std::string& first_error() const { return first_error_; }

 private:
  std::optional<SharedLibrary> Try(const std::string& name) {
    std::string error;
    std::optional<SharedLibrary> library = SharedLibrary::Open(name, error);
    if (first_error_.empty()) first_error_ = error;
    return library && library->FindOwn(kDropInHookSymbol) == nullptr ? library : std::nullopt;
  }

  std::string first_error_;
};

}  // namespace

SharedLibrary OpenRealLibrary(const std::string& name) {
  Search search;
  if (!name.empty()) {
    if (auto library = search.ByName(name)) return *library;
    throw Error(Format("cannot open the OpenCL driver {}: {}", name,
                       search.first_error().empty() ? "it is cltape's own drop-in library" : search.first_error()));
  }
  for (const char* loader : {"libOpenCL.so.1", "libOpenCL.so"}) {
    if (auto library = search.ByName(loader)) return *library;
  }
  if (auto library = search.RenamedLoader()) return *library;
  throw Error(
      Format("no OpenCL loader was found ({}); install one and a driver (on Debian or Ubuntu: apt install "
             "ocl-icd-libopencl1 pocl-opencl-icd), or name a vendor's library with --driver or CLTAPE_DRIVER",
             search.first_error().empty() ? "libOpenCL.so.1" : search.first_error()));
}

}  // namespace cltape::internal
