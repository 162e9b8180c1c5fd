// The dispatch table of cl_khr_icd.
#pragma once

#include <cstddef>

#include "cltape/identifiers.h"

namespace cltape {

// Where a function's entry is in a driver's dispatch table, in bytes.
size_t DispatchOffset(Function function);

// A function of the right type that fails, and says that the call went past cltape; and a table of them.
void* StrayEntry(Function function);
const void* StrayDispatch();

// Fills that table with other functions, before the first handle is given to a real loader.
void AdoptStrayCalls(void* (*entry_of)(Function));

}  // namespace cltape
