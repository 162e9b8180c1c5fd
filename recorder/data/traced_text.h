// FollowText() for the calls of a trace.
#pragma once

#include "cltape/trace_reader.h"
#include "model/state/model.h"

namespace cltape {

// After Model::End(). `trace` must outlive the model. A binary has the text of its origin.
void FollowTracedText(const TraceReader& trace, const TracedCall& call, const Step& step);

}  // namespace cltape
