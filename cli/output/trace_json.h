// The JSON forms of a trace, as text. docs/trace-format.md lists their members.
#pragma once

#include <ostream>
#include <string>

#include "analysis/walk/record_filter.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {

// The whole document. Returns what it says about the trace's integrity.
Integrity WriteJson(const TraceReader& trace, RecordFilter& filter, std::ostream& out);

// An object on one line.
std::string IntegrityJson(const Integrity& integrity, const TraceCounts& counts);

}  // namespace cltape::cli
