// What a program sent, without what differs between two of its runs: for `git diff`.
#pragma once

#include <ostream>

#include "cltape/trace_reader.h"

namespace cltape {

// Holds the text in memory, to sort its parts.
void WriteStableDump(const TraceReader& trace, std::ostream& out);

}  // namespace cltape
