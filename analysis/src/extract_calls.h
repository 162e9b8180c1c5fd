// The calls of a process, each with the data that came late put in its place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "cltape/records.h"
#include "cltape/trace_reader.h"

namespace cltape::extract {

class SettledCalls {
 public:
  SettledCalls(const TraceReader& trace, size_t process) : trace_(trace), process_(process) {
    RecordStream records = trace.Records(process);
    while (std::optional<Record> record = records.Next()) {
      if (auto* late = std::get_if<LateData>(&record->body)) {
        late_[{late->call, late->transfer.purpose, late->transfer.slot}] = late->transfer;
      }
    }
  }

  const TraceReader& trace() const { return trace_; }

  // Calls visit(record) for every record, until it returns false.
  template <typename Visit>
  void ForEach(Visit visit) const {
    RecordStream records = trace_.Records(process_);
    while (std::optional<Record> record = records.Next()) {
      if (auto* call = std::get_if<TracedCall>(&record->body)) Settle(*call);
      if (!visit(*record)) return;
    }
  }

 private:
  void Settle(TracedCall& call) const {
    for (Transfer& transfer : call.transfers) {
      if (transfer.state != Transfer::State::kPending) continue;
      const auto late = late_.find({call.number, transfer.purpose, transfer.slot});
      if (late != late_.end()) transfer = late->second;
    }
  }

  const TraceReader& trace_;
  size_t process_;
  std::map<std::tuple<uint64_t, Purpose, uint32_t>, Transfer> late_;
};

// Null if the call has none.
inline const Transfer* FindTransfer(const TracedCall& call, Purpose purpose, uint32_t slot) {
  for (const Transfer& transfer : call.transfers) {
    if (transfer.purpose == purpose && transfer.slot == slot) return &transfer;
  }
  return nullptr;
}

inline bool IsStored(const Transfer* transfer) {
  return transfer != nullptr && transfer->state == Transfer::State::kStored;
}

}  // namespace cltape::extract
