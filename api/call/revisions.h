// Some functions had another signature in early revisions of their extensions. A Call always has the present one, so
// it is converted only where a program calls, and where a driver is called.
#pragma once

#include <string_view>

#include "cltape/call.h"

namespace cltape {

// What a device says in CL_DEVICE_EXTENSIONS_WITH_VERSION; 0 if it doesn't.
cl_version RevisionOf(std::string_view answer, std::string_view extension);

// Asks the backend, but only about a function that has changed. A null platform is the first.
bool HasEarlySignature(Backend& backend, cl_platform_id platform, Function function);

// A C function with the early signature that calls `present`. Each function has one, which serves the latest `present`.
void* FromEarlySignature(Function function, void* present);

// A C function with the present signature that calls `early`. It is for this thread's next call.
void* ToEarlySignature(Function function, void* early);

}  // namespace cltape
