// Answers a query that the recorded program never made, from the trace's descriptions and from the model.
#pragma once

#include "model/device/answer.h"
#include "recorder/match/matcher.h"

namespace cltape {

// None if only a driver could tell, and for the status of an event.
std::optional<Answer> KnownAnswer(const CallRecord& query, const Step& step, const Matcher& matcher);

// The same for that status. A command ends as soon as it is asked about, if it is flushed and free to run.
std::optional<cl_int> KnownStatus(const CallRecord& query, const Step& step);

}  // namespace cltape
