// The JSON forms of a trace, as text. docs/trace-format.md lists their members.
#pragma once

#include <string>

#include "cltape/trace_reader.h"

namespace cltape::cli {

// Each is an object on one line.
std::string SummaryJson(const TraceReader& trace);
std::string ProcessJson(const ProcessInfo& process);
std::string RecordJson(const Record& record, const std::string& text);
std::string IntegrityJson(const Integrity& integrity, const TraceCounts& counts);

}  // namespace cltape::cli
