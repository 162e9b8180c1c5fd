#include "backends/real/library_search.h"

#include "backends/real/dropin_hook.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::internal {
namespace {

bool IsNoDropIn(const SharedLibrary& library) { return library.FindOwn(kDropInHookSymbol) == nullptr; }

}  // namespace

SharedLibrary OpenRealLibrary(const std::string& name) {
  std::string error;
  if (!name.empty()) {
    if (auto library = SharedLibrary::Open(name, IsNoDropIn, error)) return *library;
    throw Error(Format("cannot open the OpenCL driver {}: {}", name,
                       error.empty() ? "it is cltape's own drop-in library" : error));
  }
  std::vector<std::string> loaders = {"libOpenCL.so.1", "libOpenCL.so"};
  // Python wheels bring a loader of their own, under a name such as libOpenCL-cf4d6695.so.1.2.
  for (const Module& module : LoadedModules()) {
    if (module.path.find("/libOpenCL-") != std::string::npos) loaders.push_back(module.path);
  }
  for (const std::string& loader : loaders) {
    if (auto library = SharedLibrary::Open(loader, IsNoDropIn, error)) return *library;
  }
  throw Error(
      Format("no OpenCL loader was found ({}); install one and a driver (on Debian or Ubuntu: apt install "
             "ocl-icd-libopencl1 pocl-opencl-icd), or name a vendor's library with --driver or CLTAPE_DRIVER",
             error.empty() ? "libOpenCL.so.1" : error));
}

}  // namespace cltape::internal
