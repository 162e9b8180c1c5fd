#include "simulator/hazards/access_history.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace cltape::sim {

std::optional<Footprint> Footprint::Of(const Ranges& ranges) {
  if (ranges.empty()) return std::nullopt;
  Footprint bytes(Region::Line(ranges.front().offset, ranges.back().end() - ranges.front().offset));
  if (ranges.size() == 1) return bytes;
  const uint64_t base = ranges.front().offset / 64;
  bytes.mask_.resize((ranges.back().end() + 63) / 64 - base);
  for (const Range range : ranges) {
    for (uint64_t at = range.offset, count = 0; at < range.end(); at += count) {
      count = std::min(64 - at % 64, range.end() - at);
      bytes.mask_[at / 64 - base] |= UINT64_MAX >> (64 - count) << at % 64;
    }
  }
  return bytes;
}

std::optional<Footprint> Footprint::OfChanges(Range range, const char* before, const char* after) {
  if (std::memcmp(before, after, range.size) == 0) return std::nullopt;
  const uint64_t first = std::mismatch(before, before + range.size, after).first - before;
  uint64_t end = range.size;
  while (before[end - 1] == after[end - 1]) --end;
  Footprint changes(Region::Line(range.offset + first, end - first));
  const uint64_t skew = range.offset - (range.offset + first) / 64 * 64;
  changes.mask_.resize((skew + end + 63) / 64);
  for (uint64_t at = first; at < end; ++at) {
    changes.mask_[(skew + at) / 64] |= static_cast<uint64_t>(before[at] != after[at]) << (skew + at) % 64;
  }
  return changes;
}

std::optional<uint64_t> Footprint::NextByte(uint64_t from) const {
  if (mask_.empty()) return region_.NextByte(from);
  const uint64_t base = region_.offset / 64;
  for (uint64_t at = std::max(from, region_.offset); at / 64 - base < mask_.size(); at = (at | 63) + 1) {
    if (const uint64_t bits = mask_[at / 64 - base] >> at % 64) return at + std::countr_zero(bits);
  }
  return std::nullopt;
}

bool Footprint::YieldTo(const Footprint& later) {
  if (later.mask_.empty()) {
    const bool dense = later.region_.size() == later.span().size;
    return later.region_ == region_ || (dense && later.span().Contains(span()));
  }
  if (mask_.empty()) return false;
  const Range common =
      Intersection({region_.offset / 64, mask_.size()}, {later.region_.offset / 64, later.mask_.size()});
  for (uint64_t word = common.offset; word < common.end(); ++word) {
    mask_[word - region_.offset / 64] &= ~later.mask_[word - later.region_.offset / 64];
  }
  return !NextByte(0);
}

void AccessHistory::Expect(const CommandPtr& command) {
  const CommandPtr previous = std::exchange(latest_, command).lock();
  mixed_ = !pending_.empty() && (mixed_ || !previous || !previous->order.Precedes(command->order));
  pending_.insert(pending_.end(), command->serial);
  // A sweep costs as much as there are accesses, so it waits until their number has doubled, or is small.
  constexpr size_t kFew = 8;
  if (added_ == 0 || (added_ > kFew && added_ < prune_at_)) return;
  added_ = 0;
  for (RangeIndex<Access>* accesses : {&reads_, &writes_}) {
    accesses->ScanAll([&](Range, const Access& access) {
      added_ += IsSpent(access) ? 0 : 1;
      return IsSpent(access);
    });
  }
  prune_at_ = 2 * added_;
}

void AccessHistory::Ran(const Command& command) { pending_.erase(command.serial); }

bool AccessHistory::IsSpent(const Access& access) const {
  const uint64_t known_at = access.command->order.known_at;
  return known_at != 0 && (pending_.empty() || known_at <= *pending_.begin());
}

std::optional<AccessHistory::Conflict> AccessHistory::Add(const CommandPtr& command, Footprint bytes, bool writes) {
  std::optional<Conflict> conflict;
  // An access that the new one follows and covers is dropped: whatever races with it races with the new one too.
  const auto scan = [&](RangeIndex<Access>& accesses, bool they_write) {
    accesses.Scan(bytes.span(), [&](Range, Access& earlier) {
      if (earlier.command == command) return false;
      if (earlier.command->order.Precedes(command->order)) {
        return IsSpent(earlier) || ((writes || !they_write) && earlier.bytes.YieldTo(bytes));
      }
      if (conflict || (!writes && !they_write)) return false;
      if (const auto byte = FirstCommonByte(earlier.bytes, bytes)) conflict = {earlier.command, they_write, *byte};
      return false;
    });
  };
  scan(writes_, true);
  if (writes || !mixed_) scan(reads_, false);  // Many unordered reads need not look at each other.
  command->remembered = true;
  ++added_;
  const Range span = bytes.span();
  (writes ? writes_ : reads_).Add(span, {command, std::move(bytes)});
  return conflict;
}

}  // namespace cltape::sim
