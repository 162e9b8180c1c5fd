// The calls of a process, each with the data that came late put in its place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>

#include "cltape/error.h"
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

  RecordStream Open() const { return trace_.Records(process_); }

  std::optional<Record> Next(RecordStream& records) const {
    std::optional<Record> record = records.Next();
    if (auto* call = record ? std::get_if<TracedCall>(&record->body) : nullptr) Settle(*call);
    return record;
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

// Hands out calls in about their order, and keeps each only until its last use.
class WantedCalls {
 public:
  explicit WantedCalls(const SettledCalls& calls) : calls_(calls), records_(calls.Open()) {}

  // Once for each Take() to come.
  void Want(uint64_t number) { ++uses_[number]; }

  TracedCall Take(uint64_t number) {
    while (!held_.contains(number)) {
      std::optional<Record> record = calls_.Next(records_);
      if (!record) throw FileError(calls_.trace().path() + " changed while it was read");
      auto* call = std::get_if<TracedCall>(&record->body);
      const auto uses = call != nullptr ? uses_.find(call->number) : uses_.end();
      if (uses != uses_.end()) held_.emplace(uses->first, std::move(*call));
    }
    return --uses_[number] > 0 ? held_.at(number) : std::move(held_.extract(number).mapped());
  }

 private:
  const SettledCalls& calls_;
  RecordStream records_;
  std::unordered_map<uint64_t, size_t> uses_;
  std::unordered_map<uint64_t, TracedCall> held_;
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
