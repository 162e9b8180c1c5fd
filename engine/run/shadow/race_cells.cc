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
    own = {now.phase, now.step, own.phase == now.phase ? own.count + 1 : 1};
    group.last_release = now.phase;
  }
}

void Handovers::Acquire(const Stamp& now, bool wide) {
  for (int scope = 0; scope <= static_cast<int>(wide); ++scope) {
    Group& group = groups_[scope][now.group];
    group.acquirers.try_emplace(now.item, now.step);
    if (!group.first_acquire) group.first_acquire = now.phase;
  }
}

bool Handovers::HasReleased(const Stamp& now) const {
  const auto group = groups_[0].find(now.group);
  if (group == groups_[0].end()) return false;
  const auto own = group->second.releases.find(now.item);
  return own != group->second.releases.end() && own->second.phase == now.phase;
}

// A barrier lets one work-item release, or acquire, for its whole group or sub-group.
bool Handovers::Orders(const Stamp& earlier, bool after_release, const Stamp& now, uint64_t sub_group_size) const {
  const auto& groups = groups_[earlier.group != now.group ? 1 : 0];
  const auto giver = groups.find(earlier.group);
  const auto taker = groups.find(now.group);
  if (giver == groups.end() || taker == groups.end()) return false;
  bool released = giver->second.last_release > earlier.phase;
  bool acquired =
      taker->second.acquirers.contains(now.item) || taker->second.first_acquire.value_or(now.phase) < now.phase;
  for (uint64_t lane = 0; lane < sub_group_size && !(released && acquired); ++lane) {
    const auto release = giver->second.releases.find(earlier.item / sub_group_size * sub_group_size + lane);
    released |= release != giver->second.releases.end() && release->second.phase == earlier.phase &&
                (release->second.step > earlier.step ||
                 (release->first == earlier.item && release->second.count > (after_release ? 1 : 0)));
    const auto acquire = taker->second.acquirers.find(now.item / sub_group_size * sub_group_size + lane);
    acquired |= acquire != taker->second.acquirers.end() && acquire->second != now.step;
  }
  return released && acquired;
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

bool RaceCells::AreApart(const Stamp& one, const Stamp& other) const {
  return one.group != other.group || (is_local && has_steps() && !AreNeighbours(one, other));
}

uint64_t RaceCells::Spread(uint64_t cell, uint64_t access) const {
  if (Precedes(cell, access)) return cell;
  return cell | (AreApart(Decode(cell), Decode(access)) ? cell::kByGroups : cell::kByItems);
}

RaceCells::Step RaceCells::Meet(uint64_t cell, uint64_t access) const {
  using namespace cell;
  const Stamp then = Decode(cell);
  const Stamp now = Decode(access);
  const uint64_t before = cell & kUse;
  const uint64_t use = access & kUse;
  const bool same_phase = then.group == now.group && then.phase == now.phase;
  const bool handed_over = handovers != nullptr &&
                           handovers->Orders(then, (cell & kAfterRelease) != 0, now, has_steps() ? sub_group_size : 1);
  const bool ordered = handed_over || Precedes(cell, access);
  // Those that kByItems tells of are taken to be of the cell's sub-group, and from before that barrier.
  const bool stepped = then.step != now.step && AreNeighbours(then, now);
  const bool others = !handed_over && ((cell & kByGroups) != 0 || (same_phase && !stepped && (cell & kByItems) != 0));

  // A plain write stays in its cell while others can still race with it. All that wrote beside it had the same value.
  const bool own = same_phase && then.item == now.item;
  if (ordered && before == kWrite && (others ? OnlyReads(use) : own && use != kWrite)) return {cell};
  if (ordered && !others) {
    if (use == kWrite) return {access};
    if (OnlyReads(use) && before == kAtomic && (use == kAtomicRead || same_phase)) return {cell};
    const bool wrote = (cell & kAfterWrite) != 0 || before == kWrite || (before == kAtomic && use == kRead);
    return {access | (wrote ? kAfterWrite : 0)};
  }
  const bool agrees = (OnlyReads(before) && OnlyReads(use)) || (IsAtomic(before) && IsAtomic(use));
  if (!agrees) return {use == kWrite ? access : cell, ordered ? Conflict::kWithOthers : Conflict::kWithCell};
  if ((cell & kAfterWrite) != 0 && AreApart(then, now) && !handed_over) return {cell, Conflict::kWithEarlierWrite};
  return {before == kAtomicRead && use != kAtomicRead ? access : Spread(cell, access)};
}

}  // namespace cltape::engine
