#include "analysis/plan/plan_late_data.h"

namespace cltape::plan {

std::optional<Transfer> LateTransfers::Find(uint64_t call, Purpose purpose, uint32_t slot) {
  const auto matches = [&](const Transfer& transfer) { return transfer.purpose == purpose && transfer.slot == slot; };
  const auto stored = [](const Transfer& transfer) {
    return transfer.state == Transfer::State::kStored ? std::optional(transfer) : std::nullopt;
  };
  for (auto [entry, end] = entries_.equal_range(call); entry != end; ++entry) {
    if (matches(entry->second.transfer)) return stored(entry->second.transfer);
  }
  while (std::optional<Record> record = records_.Next()) {
    const auto* late = std::get_if<LateData>(&record->body);
    if (late == nullptr || (late->call < first_call_ && record->tick < first_tick_)) continue;
    entries_.emplace(late->call, Entry{record->tick, late->transfer});
    if (late->call == call && matches(late->transfer)) return stored(late->transfer);
  }
  return std::nullopt;
}

std::optional<Transfer> LateTransfers::Settled(uint64_t call, const Transfer& transfer) {
  if (transfer.state == Transfer::State::kPending) return Find(call, transfer.purpose, transfer.slot);
  return transfer.state == Transfer::State::kStored ? std::optional(transfer) : std::nullopt;
}

void LateTransfers::Forget(uint64_t call, uint64_t tick) {
  first_call_ = call;
  first_tick_ = tick;
  while (!entries_.empty() && entries_.begin()->first < call && entries_.begin()->second.tick < tick) {
    entries_.erase(entries_.begin());
  }
}

}  // namespace cltape::plan
