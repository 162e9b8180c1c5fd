// A launcher preloads this, so that a program which opens an OpenCL library by its path gets the drop-in.
#include <cstring>

#include "backends/real/dropin_hook.h"
#include "base/os/bare_library.h"

namespace {

using cltape::internal::DropInHook;

// The loader's name, and those under which the vendors ship their libraries.
constexpr const char* kLibraryNames[] = {
    "libOpenCL.so",   "libOpenCL-pixel.so", "libOpenCL-car.so",    "libOpenCL_adreno.so", "libGLES_mali.so",
    "libmali.so",     "libPVROCL.so",       "libpocl.so",          "libnvidia-opencl.so", "libigdrcl.so",
    "libintelocl.so", "libamdocl64.so",     "libRusticlOpenCL.so", "libMesaOpenCL.so"};

[[gnu::noinline]] const char* PathToOpen(const char* path, const void* caller) {
  const char* slash = path != nullptr ? std::strrchr(path, '/') : nullptr;
  if (slash == nullptr) return path;
  for (const char* name : kLibraryNames) {
    if (std::strncmp(slash + 1, name, std::strlen(name)) != 0) continue;
    void* symbol = cltape::FindInProgram(cltape::internal::kDropInHookSymbol);
    const DropInHook* hook = symbol != nullptr ? reinterpret_cast<decltype(&CltapeDropInHook)>(symbol)() : nullptr;
    const char* instead =
        hook != nullptr && hook->version == DropInHook::kVersion ? hook->library_instead(path, caller) : nullptr;
    return instead != nullptr ? instead : path;
  }
  return path;
}

}  // namespace

// It ends in a jump, since the dynamic linker takes the search path and $ORIGIN from the caller's file.
extern "C" void* dlopen(const char* path, int flags) noexcept {  // NOLINT(readability-identifier-naming)
  const auto next = reinterpret_cast<decltype(&dlopen)>(cltape::FindAfterThisFile("dlopen"));
  return next(cltape::OnlyLooksUp(flags) ? path : PathToOpen(path, __builtin_return_address(0)), flags);
}
