// The drop-in as a driver beneath a real loader (cl_khr_icd), for programs that bring or open a loader of their own.
#pragma once

#include "cltape/identifiers.h"

namespace cltape::dropin {

// What the driver's clGetExtensionFunctionAddress gives.
void* IcdFunction(const char* name);

// A function of the right type that calls the backend which the environment describes. In the generated exports.cc.
void* LoaderEntry(Function function);

// The drop-in's own C function, there too.
void* OwnEntry(Function function);

}  // namespace cltape::dropin
