// The dispatch table of cl_khr_icd.
#pragma once

#include <array>
#include <cstddef>

#include "cltape/identifiers.h"

namespace cltape {

// Where a function's entry is in a driver's dispatch table, in bytes. A fetched function has none.
size_t DispatchOffset(Function function);

using Dispatch = std::array<void*, 150>;
Dispatch FilledDispatch(void* (*entry_of)(Function));

// A function of the right type that fails, and says that the call went past cltape; and a table of them.
// That of a fetched function goes to the backend that gave out its address, if there is one.
void* StrayEntry(Function function);
const void* StrayDispatch();

// Fills that table with other functions, before the first handle is given to a real loader.
void AdoptStrayCalls(void* (*entry_of)(Function));

}  // namespace cltape
