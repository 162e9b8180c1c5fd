// Finds the real OpenCL library, where the dynamic linker would find the drop-in first.
#pragma once

#include <string>

#include "base/os/shared_library.h"

namespace cltape::internal {

// `name` is a file name or a path, or empty for the system's ICD loader. Throws Error.
SharedLibrary OpenRealLibrary(const std::string& name);

}  // namespace cltape::internal
