// The one symbol that the drop-in library exports besides OpenCL's. The program has its own copy of
// cltape and of the C++ runtime, so only pointers and the virtual calls of Backend cross here.
#pragma once

#include <cstdint>

#include "cltape/identifiers.h"
#include "cltape/interfaces.h"

namespace cltape::internal {

struct DropInHook {
  // The first number rises with each change to this struct. A new function changes the order of Backend's methods.
  static constexpr uint32_t kVersion = 5 << 16 | kFunctionCount;
  uint32_t version;

  // Plain OpenCL calls go to the latest backend that was added and is not yet removed. False if
  // memory ran out.
  bool (*add_scope)(Backend* backend);
  void (*remove_scope)(Backend* backend);

  // The real library that the calling thread is inside, or null. Its calls to OpenCL's names go back to it.
  Backend** (*thread_driver)();

  // So do calls from code in [begin, end), on any thread. If it returns true, `driver` must never be destroyed.
  bool (*add_driver_code)(Backend* driver, uintptr_t begin, uintptr_t end);

  // While there is no scope, plain calls go to `gate`, which must never be destroyed. It passes them on to the backend
  // that the environment describes, which the second function builds when it is first asked.
  void (*set_gate)(Backend* gate);
  Backend* (*default_backend)();

  // For the installable driver: the functions that a loader fetches by name.
  void* (*icd_function)(const char* name);

  // For the layer: takes the dispatch table beneath it and the number of its entries, and gives the same of the layer.
  void* const* (*layer_table)(void* const* beneath, cl_uint* entries);

  // For a dlopen from the code at `caller`: the file to open in place of that library, or null.
  const char* (*library_instead)(const char* path, const void* caller);
};

inline constexpr const char* kDropInHookSymbol = "CltapeDropInHook";

// Null if the drop-in is not loaded. Throws Error if it belongs to another version of cltape.
const DropInHook* FindDropInHook();

}  // namespace cltape::internal

extern "C" const cltape::internal::DropInHook* CltapeDropInHook();
