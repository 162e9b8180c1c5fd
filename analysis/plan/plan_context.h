// What the parts of a plan share.
#pragma once

#include <string>

#include "analysis/plan/plan.h"
#include "analysis/plan/plan_sequence.h"
#include "analysis/plan/programs/plan_programs.h"
#include "analysis/walk/transfers.h"

namespace cltape::plan {

struct Context {
  const TraceReader& trace;
  const size_t process;
  const PlanOptions options;
  Sequence sequence = {};
  LateTransfers late{trace, process};
  Programs programs{trace, process, options};
};

}  // namespace cltape::plan
