// Libraries that are opened at run time. None is ever closed: drivers leave threads and exit handlers behind.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cltape {

// A loaded file, and the addresses that it takes up.
struct Module {
  std::string path;
  uintptr_t begin = 0;
  uintptr_t end = 0;

  bool Contains(const void* address) const { return reinterpret_cast<uintptr_t>(address) - begin < end - begin; }
};

std::vector<Module> LoadedModules();

// Empty if the address is in no file.
Module ModuleAt(const void* address);

// The definition of a symbol that the program itself would use; null if there is none.
void* FindGlobalSymbol(const char* symbol);

// The next definition after that of the file which this code is linked into.
void* FindNextSymbol(const char* symbol);

// Where the dynamic linker would look for a library that the file with this code asks for: along that file's run
// path and LD_LIBRARY_PATH, and in the system's folders.
std::vector<std::string> OwnSearchFolders();

class SharedLibrary {
 public:
  // The file at a path, or else the first library of that name, in the dynamic linker's order, that is `wanted`.
  // If `error` is empty, it gets the first reason why a library could not be opened.
  static std::optional<SharedLibrary> Open(const std::string& name, bool (*wanted)(const SharedLibrary&),
                                           std::string& error);

  // None unless it is loaded already.
  static std::optional<SharedLibrary> Loaded(const std::string& name);

  // A symbol of the library, or of one that it depends on; null if there is none.
  void* Find(const char* symbol) const;

  // A symbol of the library itself.
  void* FindOwn(const char* symbol) const;

  const Module& module() const { return module_; }

 private:
  explicit SharedLibrary(void* handle);

  void* handle_;
  Module module_;
};

}  // namespace cltape
