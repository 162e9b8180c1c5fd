// Runs a group by rows. A row that gives up is undone, and its work-items then run one by one, with all reports.
#include <algorithm>

#include "engine/run/worker/tracking.h"

namespace cltape::engine {
namespace {

constexpr uint64_t kNextItem = uint64_t{1} << cell::kStampShift;

}  // namespace

// Each row in a sequence that gives up doubles the number of those that are not tried, so little time is lost on a
// kernel whose work-items seldom agree.
void Worker::RunRows() {
  constexpr uint64_t kLongestPause = 256;
  const Kernel& kernel = scene_->kernel;
  const Item* done = items_.data();
  const auto run_each = [&](const Item* end) {
    if (end != done) kernel.entry(this, done, end - done);
    done = end;
  };
  for (const Item* line = done; line != std::to_address(items_.end()); line += shape_[0]) {
    for (const Item* row = line; line + shape_[0] - row >= kRow; row += kRow) {
      if (pause_left_ != 0) {
        --pause_left_;
        continue;
      }
      run_each(row);
      if (scene_->stopped.load(std::memory_order_relaxed)) return;
      item = row;
      if (kernel.row_entry(this, row) != 0) {
        undo_.Keep();
        done = row + kRow;
        next_pause_ = 0;
      } else {
        undo_.Undo();
        pause_left_ = std::exchange(next_pause_, std::min(2 * next_pause_ + 1, kLongestPause));
      }
    }
  }
  run_each(std::to_address(items_.end()));
}

// In a shared page, a read stays even if the row is undone: it has taken place, and another thread may rely on the cell
// by then.
inline bool Worker::ClaimCell(uint64_t& cell, uint64_t access, bool holds) {
  const std::atomic_ref place(cell);
  uint64_t found = place.load(std::memory_order_acquire);
  if ((found & cell::kLocked) != 0) return false;
  const auto [next, conflict] = global_.Next(found, access);
  if (conflict != RaceCells::Conflict::kNone || (next & cell::kAfterWrite) != 0) return false;
  if (holds) {
    place.store(next, std::memory_order_relaxed);
    return true;
  }
  if ((access & cell::kUse) == cell::kWrite) return undo_.Lock(cell, found, next);
  return next == found || place.compare_exchange_strong(found, next);
}

inline bool Worker::ClaimCells(const View& view, const Site& site, uint64_t offset, uint64_t count, uint64_t access) {
  const UsualAccess& usual = view.usual_access;
  const uint64_t granule = uint64_t{1} << usual.shift;
  const uint64_t size = site.size;
  if (((offset | size) & (granule - 1)) != 0) return false;
  const uint64_t page = (usual.in_pages + offset) / page::kSize;
  const uint64_t lease = std::atomic_ref(usual.leases[page]).load(std::memory_order_acquire);
  const bool holds = lease != scene_->leases.shared();
  if (holds && lease != token && !TakeFreePage(*view.tracking, page)) return false;
  uint64_t* cell = usual.cells + (offset >> usual.shift);
  if (holds && !undo_.Save(cell, (count * size >> usual.shift) * sizeof(uint64_t))) return false;

  // Mostly there is one cell for each, which this launch has not met.
  const uint64_t since = holds && size == granule && site.unused_lanes == 0 ? global_.since : 0;
  for (; count != 0 && since != 0 && *cell < since; --count, access += kNextItem)
    std::atomic_ref(*cell++).store(access, std::memory_order_relaxed);
  for (; count != 0; --count, access += kNextItem) {
    for (uint64_t at = 0; at < size; at += granule, ++cell) {
      if (!site.Discards(at, granule) && !ClaimCell(*cell, access, holds)) return false;
    }
  }
  return true;
}

// For `count` work-items whose bytes follow each other in one page. `access` is the first one's.
inline bool Worker::ClaimInPage(const View& view, const Site& site, uint64_t offset, uint64_t count, uint64_t access) {
  const uint64_t bytes = count * site.size;
  const bool writes = (access & cell::kUse) == cell::kWrite;
  char* bits = nullptr;
  if (!view.storage->FindBits(view.at + offset, bits) || (!writes && bits != nullptr && !AreZeros(bits, bytes)))
    return false;
  if (view.usual_access.cells != nullptr && !ClaimCells(view, site, offset, count, access)) return false;
  if (!writes) return true;
  if (!undo_.Save(view.base + offset, bytes) || (bits != nullptr && !undo_.Save(bits, bytes))) return false;
  if (bits != nullptr) std::memset(bits, 0, bytes);
  return true;
}

// For `count` work-items of the row, from `first` on, whose bytes follow each other. Compiled code has the usual case
// in line: keep rows/claims.cc in step.
inline bool Worker::Claim(const View& view, const Site& site, uint64_t offset, uint64_t first, uint64_t count) {
  const uint64_t use = site.operation == Operation::kStore ? cell::kWrite : cell::kRead;
  const uint64_t size = site.size;
  const uint64_t limit = view.usual_access.size[use];
  const uint64_t steps = (reinterpret_cast<uintptr_t>(view.base) + offset - site.skew) | (count > 1 ? size : 0);
  if (offset >= limit || count * size > limit - offset || (steps & (site.alignment - 1)) != 0) return false;
  uint64_t access =
      global_now + (item->in_global + first) * kNextItem + (uint64_t{site.mark} << cell::kMarkShift) + use;
  while (count != 0) {
    const uint64_t room = page::kSize - (view.at + offset) % page::kSize;
    const uint64_t fitting = count * size <= room ? count : room / size;
    if (fitting == 0 || !ClaimInPage(view, site, offset, fitting, access)) return false;
    count -= fitting;
    offset += fitting * size;
    access += fitting * kNextItem;
  }
  return true;
}

[[gnu::flatten]] uint32_t Worker::ClaimRow(Object* object, uint32_t site, uint64_t offset) {
  return Claim(*static_cast<View*>(object), sites_[site], offset, 0, kRow) ? 1 : 0;
}

[[gnu::flatten]] uint32_t Worker::ClaimEach(Object* object, uint32_t site) {
  const View& view = *static_cast<View*>(object);
  const Site& facts = sites_[site];
  const auto is_gap = [&](uint64_t one, uint64_t next) { return next != one + facts.size; };
  if (std::ranges::adjacent_find(offsets, is_gap) == offsets.end()) return ClaimRow(object, site, offsets[0]);
  // A cell says no more of a third reader than of a second.
  const uint64_t count = std::ranges::adjacent_find(offsets, std::not_equal_to()) == offsets.end() ? 2 : kRow;
  const uint64_t settled = facts.operation == Operation::kLoad ? SettledReads(view, facts, count) : 0;
  // Work-items that change cells far apart are quicker one by one, for the sake of the processor's caches.
  const auto [least, most] = std::minmax(offsets.front(), offsets.back());
  if (settled != count && view.usual_access.cells != nullptr && most - least > kRow / 2 * page::kSize) return 0;
  for (uint64_t i = settled; i < count; ++i) {
    if (!Claim(view, facts, offsets[i], i, 1)) return 0;
  }
  return 1;
}

// How many of the first offsets have defined bytes that several groups have read, and none has written. One more
// reader changes nothing there, whoever holds the page.
inline uint64_t Worker::SettledReads(const View& view, const Site& load, uint64_t count) const {
  const UsualAccess usual = view.usual_access;
  const uint64_t size = load.size;
  const uint64_t since = global_.since;
  if (usual.cells == nullptr || size != uint64_t{1} << usual.shift || load.skew != 0 || load.alignment > size) return 0;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t offset = offsets[i];
    if ((offset & (size - 1)) != 0 || offset + size - 1 >= usual.size[cell::kRead]) return i;
    const uint64_t found = std::atomic_ref(usual.cells[offset >> usual.shift]).load(std::memory_order_relaxed);
    constexpr uint64_t kFlags = cell::kUse | cell::kByGroups | cell::kAfterWrite | cell::kLocked;
    char* bits = nullptr;
    if (found < since || (found & kFlags) != cell::kByGroups || !view.storage->FindBits(view.at + offset, bits) ||
        bits != nullptr)
      return i;
  }
  return count;
}

}  // namespace cltape::engine
