#include "cltape/kernel_drivers.h"

#include "cltape/error.h"
#include "cltape/internal/text.h"
#include "cltape/real_backend.h"
#include "library_search.h"

namespace cltape {
namespace {

// Whether the library is there. Nothing of OpenCL is called, so that nothing is said about it.
bool CanOpenDriver(const char* name) {
  try {
    internal::OpenRealLibrary(name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::unique_ptr<Backend> OpenPocl(const std::string& driver) {
  if (!driver.empty()) return std::make_unique<RealBackend>(driver);
  // PoCL can do without a loader.
  const char* library = CanOpenDriver("") ? "" : "libpocl.so.2";
  auto backend = CanOpenDriver(library) ? std::make_unique<RealBackend>(library) : nullptr;
  if (backend && backend->HasPlatform()) return backend;
  throw Error("PoCL is not installed (on Debian or Ubuntu: apt install pocl-opencl-icd)");
}

std::unique_ptr<Backend> OpenOclgrind(const std::string& driver) {
  if (!driver.empty()) return std::make_unique<RealBackend>(driver);
  // It is not registered with the loader, and distributions keep it out of the library path.
  for (const char* folder : {"", "/usr/lib/oclgrind/", "/usr/lib64/oclgrind/", "/usr/local/lib/"}) {
    const std::string path = Format("{}liboclgrind-rt-icd.so", folder);
    if (CanOpenDriver(path.c_str())) return std::make_unique<RealBackend>(path);
  }
  throw Error(
      "Oclgrind is not installed (on Debian or Ubuntu: apt install oclgrind); if it is, name its "
      "liboclgrind-rt-icd.so with --driver");
}

}  // namespace cltape
