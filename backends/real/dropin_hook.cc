#include "backends/real/dropin_hook.h"

#include "base/os/shared_library.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::internal {

const DropInHook* FindDropInHook() {
  void* symbol = FindGlobalSymbol(kDropInHookSymbol);
  if (symbol == nullptr) {
    // One that came by dlopen is not in the global scope.
    if (const auto loaded = SharedLibrary::Loaded("libOpenCL.so.1")) symbol = loaded->Find(kDropInHookSymbol);
  }
  if (symbol == nullptr) return nullptr;
  const DropInHook* hook = reinterpret_cast<decltype(&CltapeDropInHook)>(symbol)();
  if (hook->version != DropInHook::kVersion) {
    throw Error(Format("{} belongs to another version of cltape than this program; rebuild the program with that one",
                       ModuleAt(symbol).path));
  }
  return hook;
}

}  // namespace cltape::internal
