// A trace as text that people can review and edit. docs/trace-text.md describes it.
#pragma once

#include <istream>
#include <ostream>
#include <string>

#include "base/os/draft_file.h"
#include "cltape/trace_reader.h"

namespace cltape {

// Writes the intact part of the trace. `integrity` is what TraceReader::Check() gave.
void WriteTraceText(const TraceReader& trace, const Integrity& integrity, std::ostream& out);

// Makes the trace at `path`. Throws Error that starts with `name` and the line, and then leaves `path` as it was.
void ReadTraceText(std::istream& in, const std::string& name, const std::string& path, const Readers& limit = {});

}  // namespace cltape
