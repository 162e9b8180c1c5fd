#include "base/os/loaded_code.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/os/imports.h"
#include "base/os/process.h"
#include "base/text/text.h"

namespace cltape {

LoadedCode::LoadedCode(std::string_view library, bool for_debugger) {
  file_.WriteAt(0, library);
  // A debugger that attaches later opens the path too. It has no such thread, where it may have such a descriptor.
  std::error_code unknown;
  const std::string thread = std::filesystem::read_symlink("/proc/thread-self", unknown).filename();
  // The dynamic linker would take a path that it knows for the library that it loaded from there before. So the path
  // spells out this object's address, in steps that lead nowhere.
  std::string path = for_debugger ? Format("/proc/{}/fd/", ThisProcessId()) : Format("/proc/self/task/{}/fd/", thread);
  for (auto bits = reinterpret_cast<uintptr_t>(this); bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  DiscountNextLoad();
  handle_ = dlopen((path + std::to_string(file_.descriptor())).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) throw Error(Format("cannot load a kernel's code: {}", dlerror()));
  if (!for_debugger) file_ = File();
}

LoadedCode::~LoadedCode() { dlclose(handle_); }

void* LoadedCode::Find(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace cltape
