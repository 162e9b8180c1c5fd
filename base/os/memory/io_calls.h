// Sees the memory that the program hands to read(), write(), fwrite() and their kin. Where such a call meets a
// protected page there is no signal: it only fails, or comes up short.
#pragma once

#include "cltape/range.h"

namespace cltape {

// It runs before the call, and must be safe in a signal handler. `fills` is for a call that writes the memory.
using IoObserver = void (*)(Range memory, bool fills);

// Redirects those calls in each file that is loaded by now. It is cheap if no file has
// been loaded since the last time. A process has one observer.
void ObserveIoCalls(IoObserver observer);

}  // namespace cltape
