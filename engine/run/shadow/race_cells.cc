#include "engine/run/shadow/race_cells.h"

namespace cltape::engine {
namespace {

bool OnlyReads(uint64_t use) { return use == cell::kRead || use == cell::kAtomicRead; }
bool IsAtomic(uint64_t use) { return use == cell::kAtomic || use == cell::kAtomicRead; }

}  // namespace

void Handovers::Release(const Stamp& now, bool wide) {
  for (int scope = 0; scope <= static_cast<int>(wide); ++scope) {
    Group& group = groups_[scope][now.group];
    Releases& own = group.releases[now.item];
    own = {now.phase, own.phase == now.phase ? own.count + 1 : 1};
    group.last_release = now.phase;
  }
}

void Handovers::Acquire(const Stamp& now, bool wide) {
  for (int scope = 0; scope <= static_cast<int>(wide); ++scope) {
    Group& group = groups_[scope][now.group];
    group.acquirers[now.item] = true;
    if (!group.first_acquire) group.first_acquire = now.phase;
  }
}

bool Handovers::HasReleased(const Stamp& now) const {
  const auto group = groups_[0].find(now.group);
  if (group == groups_[0].end()) return false;
  const auto own = group->second.releases.find(now.item);
  return own != group->second.releases.end() && own->second.phase == now.phase;
}

// A barrier lets one work-item release, or acquire, for its whole group.
bool Handovers::Orders(const Stamp& earlier, bool after_release, const Stamp& now) const {
  const auto& groups = groups_[earlier.group != now.group ? 1 : 0];
  const auto giver = groups.find(earlier.group);
  const auto taker = groups.find(now.group);
  if (giver == groups.end() || taker == groups.end()) return false;
  const auto own = giver->second.releases.find(earlier.item);
  const bool released = giver->second.last_release > earlier.phase ||
                        (own != giver->second.releases.end() && own->second.phase == earlier.phase &&
                         own->second.count > (after_release ? 1 : 0));
  return released &&
         (taker->second.acquirers.contains(now.item) || taker->second.first_acquire.value_or(now.phase) < now.phase);
}

Stamp RaceCells::Decode(uint64_t cell) const {
  const uint64_t stamp = (cell - since) >> cell::kStampShift;
  return {stamp >> item_bits >> group_bits, stamp >> item_bits & ((uint64_t{1} << group_bits) - 1),
          stamp & ((uint64_t{1} << number_bits) - 1), (stamp & ((uint64_t{1} << item_bits) - 1)) >> number_bits};
}

bool RaceCells::Precedes(uint64_t earlier, uint64_t access) const {
  const Stamp then = Decode(earlier);
  const Stamp now = Decode(access);
  return then.group == now.group && (then.phase != now.phase || then.item == now.item || then.item == finished_copy ||
                                     (then.step != now.step && AreNeighbours(then, now)));
}

uint64_t RaceCells::Spread(uint64_t cell, uint64_t access) const {
  if (Precedes(cell, access)) return cell;
  return cell | (Decode(cell).group != Decode(access).group ? cell::kByGroups : cell::kByItems);
}

RaceCells::Step RaceCells::Meet(uint64_t cell, uint64_t access) const {
  using namespace cell;
  const Stamp then = Decode(cell);
  const Stamp now = Decode(access);
  const uint64_t before = cell & kUse;
  const uint64_t use = access & kUse;
  const bool same_phase = then.group == now.group && then.phase == now.phase;
  const bool handed_over = handovers != nullptr && handovers->Orders(then, (cell & kAfterRelease) != 0, now);
  const bool ordered = handed_over || Precedes(cell, access);
  // The others that a cell tells of are taken to be of its sub-group, and from before that barrier.
  const bool stepped = then.step != now.step && AreNeighbours(then, now);
  const bool others = !handed_over && ((cell & kByGroups) != 0 || (same_phase && !stepped && (cell & kByItems) != 0));

  // All that wrote beside the cell's writer had the same value.
  if (ordered && OnlyReads(use) && before == kWrite && (others || (same_phase && then.item == now.item))) return {cell};
  if (ordered && !others) {
    if (use == kWrite) return {access};
    if (OnlyReads(use) && before == kAtomic && (use == kAtomicRead || same_phase)) return {cell};
    const bool wrote = (cell & kAfterWrite) != 0 || before == kWrite || (before == kAtomic && use == kRead);
    return {access | (wrote ? kAfterWrite : 0)};
  }
  const bool agrees = (OnlyReads(before) && OnlyReads(use)) || (IsAtomic(before) && IsAtomic(use));
  if (!agrees) return {use == kWrite ? access : cell, ordered ? Conflict::kWithOthers : Conflict::kWithCell};
  const bool apart = then.group != now.group || (is_local && item_bits != number_bits && !AreNeighbours(then, now));
  if ((cell & kAfterWrite) != 0 && apart && !handed_over) return {cell, Conflict::kWithEarlierWrite};
  return {before == kAtomicRead && use != kAtomicRead ? access : Spread(cell, access)};
}

}  // namespace cltape::engine
