// Finds races between work-items. Each cell keeps one access, which stands for all that are not known to be over.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "engine/protocol/abi.h"

namespace cltape::engine {

// Who has made an access, and after how many barriers.
struct Stamp {
  uint64_t phase = 0;
  uint64_t group = 0;
  uint64_t item = 0;
  uint64_t step = 0;  // Counts the barriers of its sub-group.
};

// The work-items that a scope includes, or the least that include two.
enum class Reach : uint8_t { kItem, kSubGroup, kGroup, kDevice };
Reach ReachOf(uint32_t scope);

// What releases and acquires have ordered. It doesn't ask whether the two were on one address, or which work-item of a
// group has passed them on at a wider scope, and so errs on the side of silence.
class Handovers {
 public:
  // Both for the work-item that is running.
  void Release(const Stamp& now, Reach reach);
  void Acquire(const Stamp& now, Reach reach);

  bool HasReleased(const Stamp& now) const;
  bool Orders(const Stamp& earlier, bool after_release, const Stamp& now, Reach needed, uint64_t sub_group_size) const;

 private:
  struct Releases {
    uint64_t phase = 0;  // Of the latest.
    uint64_t step = 0;
    uint64_t count = 0;  // In that phase.
  };
  using Phases = std::array<std::optional<uint64_t>, static_cast<size_t>(Reach::kDevice) + 1>;  // For each Reach.
  struct Group {
    std::unordered_map<uint64_t, Releases> releases;  // By work-item.
    Phases last_release;
    std::unordered_map<uint64_t, uint64_t> acquirers;  // With the step of the first time.
    Phases first_acquire;
  };

  std::unordered_map<uint64_t, Group> groups_;
};

// The time of one kind of memory. Its cells from `since` on are of this launch, or of this phase for local memory.
struct RaceCells {
  enum class Conflict : uint8_t {
    kNone,
    kWithCell,
    kWithOthers,        // With a work-item that did as the cell says, and is not named there.
    kWithEarlierWrite,  // Of the cell's group.
  };
  struct Step {
    uint64_t next;
    Conflict conflict = Conflict::kNone;
  };

  uint64_t Encode(const Stamp& stamp) const {
    return since + (((stamp.phase << group_bits | stamp.group) << item_bits | stamp.item) << cell::kStampShift);
  }
  Stamp Decode(uint64_t cell) const;

  // What `access`, which has the form of a cell, makes of a cell. Two writes always conflict here; Spread() is for
  // those that turn out to have the same value.
  Step Next(uint64_t cell, uint64_t access) const {
    const uint64_t usual = NextIfUsual(cell, access);
    return usual != 0 ? Step{usual} : Meet(cell, access);
  }

  // The same for the cases that have no conflict and take a few instructions; 0 for any other. Compiled code
  // has some of them in line: keep instrument/cells.cc in step.
  uint64_t NextIfUsual(uint64_t cell, uint64_t access) const {
    using namespace cell;
    if (cell < since) return access;
    const uint64_t differ = cell ^ access;
    const uint64_t use = access & kUse;
    if (differ >> kStampShift == 0 && (cell & (kByItems | kByGroups)) == 0 && (use == kRead || use == kWrite))
      return use == kWrite ? access : (cell & kUse) != kAtomicRead ? cell : 0;
    if ((differ & kUse) != 0 || use == kWrite || handovers != nullptr) return 0;
    if ((cell & (kByGroups | kAfterWrite)) == kByGroups) return cell;
    if (is_local && ((cell & kAfterWrite) != 0 || has_steps())) return 0;
    const bool beside =
        differ >> kStampShift >> item_bits == 0 && (cell >> kStampShift & ((1U << item_bits) - 1)) != finished_copy;
    return !beside ? 0 : differ >> kStampShift != 0 ? cell | kByItems : cell;
  }
  uint64_t Spread(uint64_t cell, uint64_t access) const;

  // Whether an access of the running group comes before what its work-item does now.
  bool Precedes(uint64_t earlier, uint64_t access) const;

  // Whether a release and an acquire lie between the two.
  bool HandsOver(uint64_t earlier, uint64_t access) const;

  Reach ReachBetween(const Stamp& one, const Stamp& other) const;

  uint64_t since = 0;   // With no bit in the place of a work-item's number.
  int item_bits = 0;    // With those of the step.
  int number_bits = 0;  // Without them.
  uint64_t sub_group_size = 1;
  bool is_local = false;
  int group_bits = 0;
  uint64_t finished_copy = 0;  // The work-item that stands for async copies once they have been waited for.
  const Handovers* handovers = nullptr;

 private:
  bool has_steps() const { return item_bits != number_bits; }

  // Of one sub-group.
  bool AreNeighbours(const Stamp& one, const Stamp& other) const {
    return one.item / sub_group_size == other.item / sub_group_size;
  }

  // As kByGroups means it.
  bool AreApart(const Stamp& one, const Stamp& other) const;
  Step Meet(uint64_t cell, uint64_t access) const;
};

}  // namespace cltape::engine
