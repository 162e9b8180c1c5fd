#pragma once

#include <string>
#include <utility>

#include "base/os/memory/zeroed_heap.h"
#include "cltape/recorder.h"
#include "cltape/records.h"

namespace cltape {

// A trace keeps those options that change what it holds, or how it replays.
inline TraceHeader HeaderOfRecording(std::string program, const RecordOptions& options) {
  return {.program = std::move(program),
          .from_source = options.from_source,
          .passthrough = options.passthrough,
          .timing = options.timing,
          .no_data = options.no_data,
          .zeroed_heap = HeapIsZeroed(),
          .launcher_options = options.launcher_options};
}

}  // namespace cltape
