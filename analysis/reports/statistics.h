// Where a trace's time and bytes went.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "cltape/trace_reader.h"

namespace cltape {

// In nanoseconds.
struct TimeSum {
  uint64_t count = 0;
  uint64_t total = 0;
  uint64_t shortest = 0;
  uint64_t longest = 0;

  void Add(uint64_t time);
};

struct CallTotals {
  uint64_t count = 0;
  uint64_t failed = 0;
  TimeSum host;    // Only commands, waits and builds are timed.
  TimeSum device;  // Only with `record --timing`.
};

// Of all processes. The calls that restore a checkpoint were not the program's, and count only for the peak.
struct Statistics {
  std::map<std::string, CallTotals> functions;
  std::map<std::string, CallTotals> kernels;  // Their launches.

  // As the calls ask for them. A map counts as a move to the host, and the unmap of a write map as one back.
  uint64_t bytes_to_device = 0;
  uint64_t bytes_to_host = 0;
  uint64_t bytes_copied = 0;
  uint64_t bytes_filled = 0;

  // The most that the live buffers, images, pipes and SVM of one process held, and where that was first reached.
  uint64_t peak_bytes = 0;
  size_t peak_process = 0;
  uint64_t peak_call = 0;
};

Statistics StatisticsOf(const TraceReader& trace);

}  // namespace cltape
