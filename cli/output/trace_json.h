// The JSON forms of a trace, as text. docs/trace-format.md lists their members.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "analysis/walk/record_filter.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {

using Json = nlohmann::ordered_json;

// On one line, or indented. Names and messages come from programs and drivers, and need not be UTF-8.
inline std::string JsonText(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// The whole document. Returns what it says about the trace's integrity.
Integrity WriteJson(const TraceReader& trace, RecordFilter& filter, std::ostream& out);

// An object on one line.
std::string IntegrityJson(const Integrity& integrity, const TraceCounts& counts);

}  // namespace cltape::cli
