// What the parts of a plan share.
#pragma once

#include <string>
#include <vector>

#include "analysis/plan/plan.h"
#include "analysis/plan/plan_late_data.h"
#include "analysis/plan/plan_sequence.h"
#include "analysis/plan/programs/plan_programs.h"

namespace cltape::plan {

struct Context {
  Context(const TraceReader& reader, size_t index, PlanOptions given)
      : trace(reader),
        process(index),
        options(std::move(given)),
        late(reader.Records(index)),
        programs(reader, index, options, used_edits) {}

  const TraceReader& trace;
  const size_t process;
  const PlanOptions options;
  std::vector<std::string> used_edits;
  Sequence sequence;
  LateTransfers late;
  Programs programs;
};

}  // namespace cltape::plan
