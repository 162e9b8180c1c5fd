// Enters an access in the cells of its bytes.
#pragma once

#include <bit>
#include <thread>

#include "engine/run/worker.h"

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

// `touch` moves the bytes. While other threads run, a write holds its cells meanwhile, so that whoever finds it in a
// cell also finds its value in memory. `written` is that value, for a plain write.
template <typename Touch>
inline void Worker::Track(Target target, uint64_t size, uint32_t site, uint64_t use, const char* written,
                          const Touch& touch) {
  const auto* view = target.object->space != Space::kPrivate ? static_cast<View*>(target.object) : nullptr;
  if (view == nullptr || (view->tracking == nullptr && view->cells == nullptr)) return touch();
  Tracking* tracking = view->tracking;
  const RaceCells& cells = tracking != nullptr ? global_ : local_;
  const auto [first, count, at, shift] = CellsOf(*view, target.offset, size);
  uint64_t access = (tracking != nullptr ? global_now_ : local_.since) + (ItemNumber() << cell::kStampShift) +
                    (uint64_t{sites_[site].mark} << cell::kMarkShift) + use;
  if (cells.handovers != nullptr && cells.handovers->HasReleased(cells.Decode(access))) access |= cell::kAfterRelease;

  const bool shared = tracking != nullptr && scene_->parallel;
  const bool locks = shared && (use == cell::kWrite || use == cell::kAtomic);
  std::array<uint64_t, kLargestValue + 1> nexts;
  bool told = false;
  for (uint64_t i = 0; i < count; ++i) {
    const std::atomic_ref place(first[i]);
    uint64_t found = place.load(std::memory_order_acquire);
    RaceCells::Step step = {};
    for (;; found = place.load(std::memory_order_acquire)) {
      if ((found & cell::kLocked) != 0) {
        std::this_thread::yield();
        continue;
      }
      step = cells.Next(found, access);
      if (tracking != nullptr && (step.next & ~found & cell::kAfterWrite) != 0) {
        std::atomic_ref(tracking->earlier_marks[&first[i] - tracking->cells])
            .store(found >> cell::kMarkShift & (cell::kMarks - 1), std::memory_order_relaxed);
      }
      if (!shared || (!locks && step.next == found) ||
          place.compare_exchange_weak(found, locks ? found | cell::kLocked : step.next, std::memory_order_acq_rel))
        break;
    }
    if (step.conflict != RaceCells::Conflict::kNone) [[unlikely]] {
      const Range part = Intersection({((at >> shift) + i) << shift, uint64_t{1} << shift}, {at, size});
      const bool same_value = written != nullptr && std::memcmp(view->base + target.offset + (part.offset - at),
                                                                written + (part.offset - at), part.size) == 0;
      if (same_value || !std::exchange(told, true))
        step.next = Resolve(target, &first[i], found, access, site, step, same_value);
    }
    if (found < cells.since && tracking != nullptr) {
      const std::atomic_ref page(tracking->touched[(((at >> shift) + i) << shift) / Definedness::kPage]);
      if (page.load(std::memory_order_relaxed) == 0) page.store(1, std::memory_order_relaxed);
    }
    if (use == cell::kAtomic && !early_reads_.empty()) early_reads_.erase({&first[i], ItemNumber()});
    if (!shared) place.store(step.next, std::memory_order_relaxed);
    nexts[i] = step.next;
  }
  touch();
  for (uint64_t i = 0; locks && i < count; ++i) std::atomic_ref(first[i]).store(nexts[i], std::memory_order_release);
}

}  // namespace cltape::engine
