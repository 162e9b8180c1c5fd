// A trace as a timeline, in the JSON trace-event format that Perfetto and chrome://tracing open.
#pragma once

#include <cstdint>
#include <ostream>

#include "cltape/trace_reader.h"

namespace cltape {

// A track for each host thread and each queue, and an arrow from each enqueue to its run. Returns how many commands
// have device times.
uint64_t WriteTimeline(const TraceReader& trace, std::ostream& out);

}  // namespace cltape
