#include "analysis/walk/record_walk.h"

#include <optional>

#include "cltape/error.h"

namespace cltape {

void ForEachRecord(const TraceReader& trace, size_t process, const std::function<bool(const Record&)>& visit) {
  RecordStream records = trace.Records(process);
  for (;;) {
    std::optional<Record> record;
    try {
      record = records.Next();
    } catch (const IncompleteTraceError&) {
      return;
    }
    if (!record || !visit(*record)) return;
  }
}

void FollowRecords(const TraceReader& trace, size_t process, Model& model,
                   const std::function<bool(const Record&, const Step&)>& visit) {
  ForEachRecord(trace, process, [&](const Record& record) {
    const auto* call = std::get_if<TracedCall>(&record.body);
    Step step = call != nullptr ? model.Begin(*call) : Step{};
    if (call != nullptr && call->returned) {
      model.End(*call, step);
      Model::Learn(*call, step);  // Lets the model forget the commands that are complete.
    }
    return visit(record, step);
  });
}

void RequireComplete(const TraceReader& trace, const Integrity& integrity) {
  if (integrity.state != Integrity::State::kComplete)
    throw IncompleteTraceError(trace.path() + " is " + integrity.reason);
}

}  // namespace cltape
