#include "engine/run/shadow/race_cells.h"

#include <algorithm>

namespace cltape::engine {
namespace {

bool OnlyReads(uint64_t use) { return use == cell::kRead || use == cell::kAtomicRead; }
bool IsAtomic(uint64_t use) { return use == cell::kAtomic || use == cell::kAtomicRead; }

}  // namespace

Reach ReachOf(uint32_t scope) {
  return IsWide(scope)             ? Reach::kDevice
         : scope == kGroupScope    ? Reach::kGroup
         : scope == kSubGroupScope ? Reach::kSubGroup
                                   : Reach::kItem;
}

void Handovers::Release(const Stamp& now, Reach reach) {
  Group& group = groups_[now.group];
  Releases& own = group.releases[now.item];
  own = {now.phase, now.step, own.phase == now.phase ? own.count + 1 : 1};
  std::fill_n(group.last_release.begin(), static_cast<size_t>(reach) + 1, now.phase);
}

void Handovers::Acquire(const Stamp& now, Reach reach) {
  Group& group = groups_[now.group];
  group.acquirers.try_emplace(now.item, now.step);
  std::replace(group.first_acquire.begin(), group.first_acquire.begin() + static_cast<size_t>(reach) + 1,
               std::optional<uint64_t>(), std::optional(now.phase));
}

bool Handovers::HasReleased(const Stamp& now) const {
  const auto group = groups_.find(now.group);
  if (group == groups_.end()) return false;
  const auto own = group->second.releases.find(now.item);
  return own != group->second.releases.end() && own->second.phase == now.phase;
}

// A barrier lets one work-item release, or acquire, for its whole group or sub-group.
bool Handovers::Orders(const Stamp& earlier, bool after_release, const Stamp& now, Reach needed,
                       uint64_t sub_group_size) const {
  const auto giver = groups_.find(earlier.group);
  const auto taker = groups_.find(now.group);
  if (giver == groups_.end() || taker == groups_.end()) return false;
  const std::optional<uint64_t> last_release = giver->second.last_release[static_cast<size_t>(needed)];
  const std::optional<uint64_t> first_acquire = taker->second.first_acquire[static_cast<size_t>(needed)];
  if (!last_release || *last_release < earlier.phase || !first_acquire) return false;
  bool released = *last_release > earlier.phase;
  bool acquired = taker->second.acquirers.contains(now.item) || *first_acquire < now.phase;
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

bool RaceCells::HandsOver(uint64_t earlier, uint64_t access) const {
  if (handovers == nullptr) return false;
  const Stamp then = Decode(earlier);
  const Stamp now = Decode(access);
  return handovers->Orders(then, (earlier & cell::kAfterRelease) != 0, now, ReachBetween(then, now),
                           has_steps() ? sub_group_size : 1);
}

Reach RaceCells::ReachBetween(const Stamp& one, const Stamp& other) const {
  return one.group != other.group     ? Reach::kDevice
         : !AreNeighbours(one, other) ? Reach::kGroup
         : one.item != other.item     ? Reach::kSubGroup
                                      : Reach::kItem;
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
  const bool handed_over = HandsOver(cell, access);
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
