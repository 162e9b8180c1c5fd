// Goes through the records of a process, as far as the trace is intact.
#pragma once

#include <functional>

#include "cltape/trace_reader.h"
#include "model/state/model.h"

namespace cltape {

// None at damage too, without a word: TraceReader::Check() reports that.
std::optional<Record> NextIntact(RecordStream& records);

// Visits the records until `visit` returns false.
void ForEachRecord(const TraceReader& trace, size_t process, const std::function<bool(const Record&)>& visit);
void ForEachCall(const TraceReader& trace, size_t process, const std::function<void(const TracedCall&)>& visit);
bool AnyCall(const TraceReader& trace, size_t process, const std::function<bool(const TracedCall&)>& test);

// As ForEachRecord(), with each call applied to `model` before it is visited. The step of any other record is empty.
void FollowRecords(const TraceReader& trace, size_t process, Model& model,
                   const std::function<bool(const Record&, const Step&)>& visit);

// Throws IncompleteTraceError unless `integrity` says that the trace is complete.
void RequireComplete(const TraceReader& trace, const Integrity& integrity);

}  // namespace cltape
