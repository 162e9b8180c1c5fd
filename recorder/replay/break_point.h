// Tells when a replayed program makes one recorded call.
#pragma once

#include <vector>

#include "cltape/trace_reader.h"

namespace cltape {

// Most calls are matched to one recorded call, whose number is then known. Queries, retains and releases are only
// looked up, so such a call is recognised by its function and its distance from the last matched call.
class BreakPoint {
 public:
  // Never reached if `number` is 0. Throws Error if no process has such a call.
  BreakPoint(const TraceReader& trace, uint64_t number);

  // Each is true at most once.
  bool ReachedByMatch(uint64_t recorded_number);
  bool ReachedByLookup(Function function);

 private:
  uint64_t number_;
  std::vector<Function> unordered_;  // The call's function, in each process where it is only looked up.
  uint64_t position_ = 0;
};

}  // namespace cltape
