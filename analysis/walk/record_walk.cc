#include "analysis/walk/record_walk.h"

#include <optional>

#include "cltape/error.h"
#include "recorder/data/traced_text.h"

namespace cltape {

std::optional<Record> NextIntact(RecordStream& records) try {
  return records.Next();
} catch (const IncompleteTraceError&) {
  return std::nullopt;
}

void ForEachRecord(const TraceReader& trace, size_t process, const std::function<bool(const Record&)>& visit) {
  RecordStream records = trace.Records(process);
  while (const std::optional<Record> record = NextIntact(records)) {
    if (!visit(*record)) return;
  }
}

void ForEachCall(const TraceReader& trace, size_t process, const std::function<void(const TracedCall&)>& visit) {
  AnyCall(trace, process, [&](const TracedCall& call) {
    visit(call);
    return false;
  });
}

bool AnyCall(const TraceReader& trace, size_t process, const std::function<bool(const TracedCall&)>& test) {
  RecordStream records = trace.Records(process);
  while (const std::optional<Record> record = NextIntact(records)) {
    if (const auto* call = std::get_if<TracedCall>(&record->body); call != nullptr && test(*call)) return true;
  }
  return false;
}

void FollowRecords(const TraceReader& trace, size_t process, Model& model,
                   const std::function<bool(const Record&, const Step&)>& visit) {
  ForEachRecord(trace, process, [&](const Record& record) {
    const auto* call = std::get_if<TracedCall>(&record.body);
    Step step = call != nullptr ? model.Begin(*call) : Step{};
    if (call != nullptr && call->returned) {
      model.End(*call, step);
      FollowTracedText(trace, *call, step);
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
