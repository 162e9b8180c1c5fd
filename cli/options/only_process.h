#pragma once

#include <cstddef>

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {

// The position of the process that --process names, from 1. With 0, the trace must have only one.
inline size_t OnlyProcess(const TraceReader& trace, int option) {
  const size_t count = trace.processes().size();
  if (count == 0) throw Error(Format("{} has no calls", trace.path()));
  if (option == 0 ? count > 1 : static_cast<size_t>(option) > count) {
    throw Error(Format("{} has {}; choose one with --process, from 1", trace.path(), Plural(count, "process")));
  }
  return option == 0 ? 0 : option - 1;
}

}  // namespace cltape::cli
