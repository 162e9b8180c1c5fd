// Tells when a replayed program makes one recorded call.
#pragma once

#include <vector>

#include "cltape/trace_reader.h"

namespace cltape {

// Calls with an order are matched to their records. A query, a retain or a release is not, so it is known by its
// function, and by how many calls it comes after the last one that was.
class BreakPoint {
 public:
  // Never reached if `number` is 0. Throws Error if no process has such a call.
  BreakPoint(const TraceReader& trace, uint64_t number);

  // Each is true at most once.
  bool ReachedByMatch(uint64_t recorded_number);
  bool ReachedByLookup(Function function);

 private:
  uint64_t number_;
  std::vector<Function> unordered_;  // What the call is in each process where it is a lookup.
  uint64_t position_ = 0;
};

}  // namespace cltape
