// Enters an access in the cells of its bytes.
#pragma once

#include <bit>

#include "engine/run/worker/worker.h"

namespace cltape::engine {

// Those of some bytes of a view that has cells.
struct Cells {
  uint64_t* first;
  uint64_t count;
  uint64_t at;  // Of the first byte, from that of the first cell of all.
  int shift;
};

inline Cells CellsOf(const View& view, int64_t offset, uint64_t size) {
  const Tracking* tracking = view.tracking;
  const int shift = tracking != nullptr ? tracking->shift : std::countr_zero(view.variable->granule);
  const uint64_t at = tracking != nullptr ? view.at + offset - tracking->start : offset;
  return {(tracking != nullptr ? tracking->cells : view.cells) + (at >> shift),
          ((at + size - 1) >> shift) - (at >> shift) + 1, at, shift};
}

// In the form of a cell. Local memory has no Tracking.
inline uint64_t Worker::AccessOf(const Tracking* tracking, uint32_t site, uint64_t use) const {
  return (tracking != nullptr ? global_now + (uint64_t{item->in_global} << cell::kStampShift)
                              : local_.since + (uint64_t{item->in_local} << cell::kStampShift)) +
         (uint64_t{sites_[site].mark} << cell::kMarkShift) + use;
}

// Whether other threads may change the cells of these bytes. It must be asked before they are read.
inline bool Worker::SharesPage(Tracking* tracking, uint64_t at, uint64_t size) {
  if (tracking == nullptr) return false;
  const uint64_t first = at / Definedness::kPage;
  const uint64_t last = (at + size - 1) / Definedness::kPage;
  const uint64_t lease = std::atomic_ref(tracking->leases[first]).load(std::memory_order_acquire);
  if (first == last && (lease == token || lease == scene_->leases.shared())) return lease != token;
  return !TakePages(*tracking, first, last);
}

// `touch` moves the bytes, and its result is returned. In a shared page, a write holds its cells meanwhile, so
// that whoever finds it in a cell also finds its value in memory. `written` is that value, for a plain write.
template <typename Touch>
[[gnu::always_inline]] inline uint64_t Worker::Track(Target target, uint64_t size, uint32_t site, uint64_t use,
                                                     const char* written, const Touch& touch) {
  const auto* view = target.object->space != Space::kPrivate ? static_cast<View*>(target.object) : nullptr;
  if (view == nullptr || (view->tracking == nullptr && view->cells == nullptr)) return touch();
  Tracking* tracking = view->tracking;
  const RaceCells& cells = tracking != nullptr ? global_ : local_;
  const auto [first, count, at, shift] = CellsOf(*view, target.offset, size);
  const uint64_t access = AccessOf(tracking, site, use);
  const bool shared = SharesPage(tracking, at, size);
  const std::atomic_ref place(*first);
  uint64_t found = place.load(std::memory_order_acquire);
  const bool simple = count == 1 && cells.handovers == nullptr && (found & cell::kLocked) == 0 &&
                      (use != cell::kAtomic || early_reads_.empty()) && !sites_[site].Discards(0, size);
  const uint64_t next = simple ? cells.NextIfUsual(found, access) : 0;
  const bool locks = shared && (use == cell::kWrite || use == cell::kAtomic);
  if (next == 0 ||
      (shared && (locks || next != found) &&
       !place.compare_exchange_strong(found, locks ? found | cell::kLocked : next, std::memory_order_acq_rel))) {
    const Touch in_memory = touch;  // The other stays in registers.
    return TrackEach(target, size, site, access, written, std::cref(in_memory));
  }
  if (found < cells.since && tracking != nullptr) {
    __builtin_prefetch(first + cell::kAhead, 1);
    __builtin_prefetch(view->base + target.offset + (cell::kAhead << shift), 1);
  }
  const uint64_t result = touch();
  if (locks || !shared) place.store(next, std::memory_order_release);
  return result;
}

}  // namespace cltape::engine
