#include "analysis/walk/transfers.h"

#include <algorithm>

#include "analysis/walk/record_walk.h"

namespace cltape {

const Transfer* FindTransfer(const TracedCall& call, Purpose purpose, uint32_t slot) {
  for (const Transfer& transfer : call.transfers) {
    if (transfer.purpose == purpose && transfer.slot == slot) return &transfer;
  }
  return nullptr;
}

Ranges OverwrittenBytes(const Transfer& transfer) {
  if (transfer.purpose != Purpose::kDownload) return {};
  Ranges ranges;
  for (const Feed& feed : transfer.feeds) ranges.push_back(feed.range);
  return Normalized(std::move(ranges));
}

Digest IdentityOf(const Data& data) {
  if (data.chunks.size() == 1) return data.chunks[0];
  if (data.chunks.empty()) return Hash(data.bytes);
  return Hash({reinterpret_cast<const char*>(data.chunks.data()), data.chunks.size() * sizeof(Digest)});
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the transfer is a part of its call, which outlives it.
const Transfer& LateTransfers::Settled(uint64_t call, const Transfer& transfer) {
  if (transfer.state != Transfer::State::kPending) return transfer;
  const auto matches = [&](const Transfer& late) {
    return late.purpose == transfer.purpose && late.slot == transfer.slot;
  };
  for (auto [entry, end] = entries_.equal_range(call); entry != end; ++entry) {
    if (matches(entry->second.transfer)) return entry->second.transfer;
  }
  while (const std::optional<Record> record = records_ ? NextIntact(*records_) : std::nullopt) {
    if (const auto* read = std::get_if<TracedCall>(&record->body))
      last_return_ = std::max(last_return_, read->returned ? read->result_tick : UINT64_MAX);
    const auto* late = std::get_if<LateData>(&record->body);
    if (late == nullptr || late->transfer.purpose == Purpose::kPrinted) continue;
    if (late->call < first_call_ && record->tick < first_tick_) continue;
    Transfer& kept = entries_.emplace(late->call, Entry{record->tick, late->transfer})->second.transfer;
    // Outside any call, what was seen is stored only at a wait, or if the device has the same bytes.
    if (kept.purpose == Purpose::kSeen && record->tick > last_return_) kept.purpose = Purpose::kDownload;
    if (late->call == call && matches(kept)) return kept;
  }
  records_.reset();
  return transfer;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

void LateTransfers::Settle(TracedCall& call) {
  for (Transfer& transfer : call.transfers) transfer = Settled(call.number, transfer);
}

const Transfer* LateTransfers::Stored(uint64_t call, const Transfer& transfer) {
  const Transfer* settled = &Settled(call, transfer);
  return IsStored(settled) ? settled : nullptr;
}

const Transfer* LateTransfers::SourceOf(const Feed& feed) {
  return Stored(feed.call, {.purpose = Purpose::kDownload, .slot = feed.slot, .state = Transfer::State::kPending});
}

const Transfer* LateTransfers::SeenEarly(uint64_t call) const {
  for (auto [entry, end] = entries_.equal_range(call); entry != end; ++entry) {
    const Transfer& transfer = entry->second.transfer;
    if (transfer.purpose == Purpose::kSeen && transfer.slot == 0 && IsStored(&transfer)) return &transfer;
  }
  return nullptr;
}

void LateTransfers::Forget(uint64_t call, uint64_t tick) {
  first_call_ = call;
  first_tick_ = tick;
  while (!entries_.empty() && entries_.begin()->first < call && entries_.begin()->second.tick < tick) {
    entries_.erase(entries_.begin());
  }
}

}  // namespace cltape
