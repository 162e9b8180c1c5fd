// The way to the driver of a program that doesn't call the drop-in by name: it has a loader of its own, which takes
// cltape as a layer, or it opens a loader or a vendor's library by its path.
#pragma once

#include <memory>

#include "cltape/real_backend.h"

namespace cltape::dropin {

// See DropInHook.
void* const* LayerTable(void* const* beneath, cl_uint* entries);
const char* LibraryInstead(const char* path, const void* caller);

// On the first of those that the program has used; or else on the system's loader.
std::unique_ptr<RealBackend> OpenProgramsDriver();

}  // namespace cltape::dropin
