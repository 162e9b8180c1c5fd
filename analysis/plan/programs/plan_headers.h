// Finds the headers of a recorded build in the trace.
#pragma once

#include "cltape/trace_reader.h"
#include "language/local_headers.h"

namespace cltape::plan {

struct BuildHeaders : LocalHeaders {
  bool needed = false;  // If not, the call's own arguments give the build all that it includes.
};

// Both builds have the source, the options and the embedded headers: `recorded` as in the trace, and `build` with the
// user's edits. Throws CannotRerun where other code than the recorded could get built. A header that the recorded
// build did not read gets a stand-in, which fails the build on a device that asks for it.
BuildHeaders HeadersFromTrace(const TraceReader& trace, const TracedCall& call, BuildFiles recorded, BuildFiles build);

}  // namespace cltape::plan
