#include "engine/run/worker/tracking.h"

#include <thread>

namespace cltape::engine {
namespace {

constexpr uint64_t kAnotherItem = UINT64_MAX;

uint16_t& EarlierMark(const View& view, const uint64_t* cell) {
  return view.tracking != nullptr ? view.tracking->earlier_marks[cell - view.tracking->cells]
                                  : view.earlier_marks[cell - view.cells];
}

}  // namespace

// Returns whether it holds them. To wait for a second page is to let go of the first, so threads share such a pair.
[[gnu::noinline]] bool Worker::TakePages(Tracking& tracking, uint64_t first, uint64_t last) {
  bool holds = first == last || !scene_->parallel;
  for (uint64_t page = first; page <= last; ++page) {
    std::atomic_ref(tracking.touched[page]).store(1, std::memory_order_relaxed);
    holds = scene_->leases.Take(tracking.leases[page], token, holds);
  }
  return holds;
}

[[gnu::noinline]] bool Worker::TakeFreePage(Tracking& tracking, uint64_t page) {
  if (!scene_->leases.TakeIfFree(tracking.leases[page], token)) return false;
  std::atomic_ref(tracking.touched[page]).store(1, std::memory_order_relaxed);
  return true;
}

[[gnu::noinline]] uint64_t Worker::TrackEach(Target target, uint64_t size, uint32_t site, uint64_t access,
                                             const char* written, const std::function<uint64_t()>& touch) {
  const auto* view = static_cast<View*>(target.object);
  Tracking* tracking = view->tracking;
  const RaceCells& cells = tracking != nullptr ? global_ : local_;
  const auto [first, count, at, shift] = CellsOf(*view, target.offset, size);
  const uint64_t use = access & cell::kUse;
  if (cells.handovers != nullptr && cells.handovers->HasReleased(cells.Decode(access))) access |= cell::kAfterRelease;
  const bool shared = SharesPage(tracking, at, size);
  const bool locks = shared && (use == cell::kWrite || use == cell::kAtomic);
  std::array<uint64_t, kLargestValue + 1> nexts;
  bool told = false;
  for (uint64_t i = 0; i < count; ++i) {
    const Range part = Intersection({((at >> shift) + i) << shift, uint64_t{1} << shift}, {at, size});
    if (sites_[site].Discards(part.offset - at, part.size)) continue;
    const std::atomic_ref place(first[i]);
    uint64_t found = place.load(std::memory_order_acquire);
    RaceCells::Step step = {};
    for (;; found = place.load(std::memory_order_acquire)) {
      if ((found & cell::kLocked) != 0) {
        std::this_thread::yield();
        continue;
      }
      step = cells.Next(found, access);
      if ((step.next & ~found & cell::kAfterWrite) != 0) {
        std::atomic_ref(EarlierMark(*view, &first[i]))
            .store(found >> cell::kMarkShift & (cell::kMarks - 1), std::memory_order_relaxed);
      }
      if (!shared || (!locks && step.next == found) ||
          place.compare_exchange_weak(found, locks ? found | cell::kLocked : step.next, std::memory_order_acq_rel))
        break;
    }
    if (use == cell::kAtomic && !early_reads_.empty()) ExcuseEarlyReads(&first[i]);
    if (step.conflict != RaceCells::Conflict::kNone) [[unlikely]] {
      const bool same_value = written != nullptr && std::memcmp(view->base + target.offset + (part.offset - at),
                                                                written + (part.offset - at), part.size) == 0;
      if (same_value || !std::exchange(told, true))
        step.next = Resolve(target, &first[i], found, access, site, step, same_value);
    }
    if (!shared) place.store(step.next, std::memory_order_relaxed);
    nexts[i] = step.next;
  }
  const uint64_t result = touch();
  for (uint64_t i = 0; locks && i < count; ++i) std::atomic_ref(first[i]).store(nexts[i], std::memory_order_release);
  return result;
}

// An atomic is none to those outside its scope. Groups that may have such a one in global memory run on one thread.
[[gnu::noinline]] void Worker::CheckScopes(Target target, uint32_t site, uint64_t use, Reach reach) {
  const auto* view = target.object->space != Space::kPrivate ? static_cast<View*>(target.object) : nullptr;
  if (view == nullptr || (view->tracking == nullptr && view->cells == nullptr)) return;
  const RaceCells& cells = view->tracking != nullptr ? global_ : local_;
  const uint64_t* const place = CellsOf(*view, target.offset, 1).first;
  uint64_t access = AccessOf(view->tracking, site, use);
  const Stamp now = cells.Decode(access);
  const auto races = [&](uint64_t earlier, Reach narrower) {
    const uint64_t before = earlier & cell::kUse;
    if (earlier < cells.since || before < cell::kAtomic || (before != cell::kAtomic && use != cell::kAtomic))
      return false;
    const Stamp then = cells.Decode(earlier);
    if (cells.ReachBetween(then, now) <= narrower || cells.Precedes(earlier, access) ||
        cells.HandsOver(earlier, access))
      return false;
    Note({.kind = FindingKind::kRace,
          .by = Self(site, use),
          .other = Fault::Party{SiteOfMark(earlier >> cell::kMarkShift), before, cells.is_local ? group_ : then.group,
                                then.item},
          .object = view,
          .offset = target.offset,
          .size = sites_[site].size});
    return true;
  };
  const bool is_narrow = reach < (cells.is_local ? Reach::kGroup : Reach::kDevice);
  const auto narrow = narrow_atomics_.find(place);
  const bool told = narrow != narrow_atomics_.end() && races(narrow->second.first, narrow->second.second);
  if (!is_narrow) return;
  if (!told) races(*place, reach);
  if (cells.handovers != nullptr && cells.handovers->HasReleased(now)) access |= cell::kAfterRelease;
  narrow_atomics_[place] = {access, reach};
  sees_atomics = 1;
}

uint32_t Worker::SiteOfMark(uint64_t mark) const { return scene_->kernel.facts.marked[mark & (cell::kMarks - 1)]; }

// The work-item uses an atomic there.
void Worker::ExcuseEarlyReads(const uint64_t* cell) {
  early_reads_.erase({cell, ItemNumber()});
  const auto unnamed = early_reads_.find({cell, kAnotherItem});
  if (unnamed != early_reads_.end() && unnamed->second.by.item != ItemNumber()) early_reads_.erase(unnamed);
}

// Reports a conflict, unless it has an excuse, and returns what the cell becomes.
uint64_t Worker::Resolve(Target target, uint64_t* cell, uint64_t found, uint64_t access, uint32_t site,
                         RaceCells::Step step, bool same_value) {
  using enum RaceCells::Conflict;
  const auto& view = *static_cast<View*>(target.object);
  const RaceCells& cells = view.space == Space::kLocal ? local_ : global_;
  const uint64_t before = found & cell::kUse;
  const uint64_t use = access & cell::kUse;
  if (before == cell::kWrite && step.conflict != kWithEarlierWrite) {
    if (same_value) {
      // The latest serves its own work-item, and the first serves all after a barrier.
      auto& [first, latest] = same_writes_.try_emplace(cell, access, access).first->second;
      if (first < cells.since) first = access;
      latest = access;
      return cells.Spread(found, access);
    }
    const auto own = use == cell::kRead ? same_writes_.find(cell) : same_writes_.end();
    if (own != same_writes_.end() && (found & (cell::kByItems | cell::kByGroups)) != 0 &&
        own->second.first >= cells.since &&
        (cells.Precedes(own->second.first, access) || cells.Precedes(own->second.second, access)))
      return found;
  }
  const Stamp then = cells.Decode(found);
  uint64_t mark = found >> cell::kMarkShift;
  if (step.conflict == kWithEarlierWrite) mark = EarlierMark(view, cell);
  Fault::Party other = {SiteOfMark(mark), step.conflict == kWithEarlierWrite ? cell::kWrite : before,
                        view.space == Space::kLocal ? group_ : then.group};
  if (step.conflict == kWithCell) other.item = then.item;
  other.same_group = cells.is_local || step.conflict != kWithOthers || (found & cell::kByGroups) == 0;
  Fault fault{.kind = FindingKind::kRace,
              .by = Self(site, use),
              .other = other,
              .object = &view,
              .offset = target.offset,
              .size = sites_[site].size};
  if (view.memory != nullptr && view.memory->image) fault.detail = "a pixel";
  if (use == cell::kRead && other.use == cell::kAtomic) {
    early_reads_.try_emplace({cell, ItemNumber()}, std::move(fault));
    sees_atomics = 1;
  } else if (use == cell::kAtomic && other.use == cell::kRead && other.same_group && other.group == group_) {
    early_reads_.try_emplace({cell, other.item.value_or(kAnotherItem)}, std::move(fault));
    sees_atomics = 1;
    return access;
  } else {
    Note(std::move(fault));
  }
  return step.next;
}

}  // namespace cltape::engine
