// Cuts a trace down to one call and what it needs.
//
//   Extraction made = Extract(TraceReader("run.cltape"), 0, 812, "one.cltape");
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cltape/trace_reader.h"

namespace cltape {

struct Extraction {
  uint64_t call = 0;        // Its number in the new trace.
  std::string description;  // clEnqueueNDRangeKernel of kernel#2 "blur"
  uint64_t calls = 0;
  uint64_t launches = 0;
  bool unchecked = false;  // It writes memory, and nothing in the new trace says what it wrote.
  bool failed = false;     // It returned an error, so a rerun leaves it out.
};

// `process` is a position in trace.processes(). A file at `path` stays as it is if this throws.
Extraction Extract(const TraceReader& trace, size_t process, uint64_t call, const std::string& path);

}  // namespace cltape
