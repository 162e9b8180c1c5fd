// async_work_group_copy and wait_group_events. A copy counts as one more work-item from its start, when its target
// becomes undefined. The bytes arrive at the wait.
#include <algorithm>

#include "engine/run/worker/tracking.h"

namespace cltape::engine {

// Calls visit(to, from, size) for each, as if that work-item ran. The stride is for the end in global memory.
template <typename Visit>
void Worker::ForEachElement(const AsyncCopy& copy, uint64_t as_item, const Visit& visit) {
  const Item stand_in = {{}, static_cast<uint32_t>(as_item)};
  const Item* const real = std::exchange(item, &stand_in);
  const uint64_t size = sites_[copy.site].size;
  const auto element = [&](Target start, uint64_t index, bool strides, uint64_t use) {
    if (static_cast<uint64_t>(start.offset) == kUndefinedOffset) return Target();
    return Locate(start.object, start.offset + index * size * (strides ? copy.stride : 1), size, copy.site, use);
  };
  const bool gathers = copy.to.object->space == Space::kLocal;
  for (uint64_t index = 0; index < copy.count; ++index) {
    const Target to = element(copy.to, index, !gathers, cell::kWrite);
    const Target from = element(copy.from, index, gathers, cell::kRead);
    // A wild count would go on for hours, and the end in local memory does not come back.
    if ((gathers ? to : from).object == nullptr && index != 0) break;
    visit(to, from, size);
  }
  item = real;
}

uint64_t Worker::StartCopy(uint32_t site, Object* to, uint64_t to_offset, Object* from, uint64_t from_offset,
                           uint64_t count, uint64_t stride, uint64_t event) {
  copies_made_.resize(scene_->group_size);
  const size_t index = copies_made_[ItemNumber()]++;
  const AsyncCopy copy = {
      site,   {to, static_cast<int64_t>(to_offset)}, {from, static_cast<int64_t>(from_offset)}, count,
      stride, event != 0 ? event : index + 1};
  if (index < copies_.size()) {
    const auto arguments_of = [](const AsyncCopy& one) {
      return std::tuple(one.to.object, one.to.offset, one.from.object, one.from.offset, one.count, one.stride);
    };
    if (arguments_of(copies_[index]) != arguments_of(copy)) {
      Note({.kind = FindingKind::kDivergence,
            .by = Self(site),
            .detail = "the work-items of a group give an async copy different arguments"});
    }
    return copies_[index].event;
  }
  ForEachElement(copies_.emplace_back(copy), scene_->group_size, [&](Target target, Target source, uint64_t size) {
    if (source.object != nullptr) Track(source, size, site, cell::kRead, nullptr, [] { return uint64_t{0}; });
    if (target.object == nullptr) return;
    const auto& view = *static_cast<View*>(target.object);
    if (view.space != Space::kLocal)
      return void(Track(target, size, site, cell::kWrite, nullptr, [] { return uint64_t{0}; }));
    GivePoison(size);
    Write(target, size, site, value.data(), unset.data(), OriginOfCopy(view, site));
  });
  return copy.event;
}

void Worker::Await(uint32_t /*site*/, uint64_t event) {
  for (size_t index = first_open_copy_; index < copies_.size(); ++index)
    copies_[index].awaited |= copies_[index].event == event;
}

void Worker::FinishCopies(bool at_end) {
  for (size_t index = first_open_copy_; index < copies_.size(); ++index) {
    AsyncCopy& copy = copies_[index];
    if (copy.done || (!copy.awaited && !at_end)) continue;
    copy.done = true;
    if (!copy.awaited)
      Note({.kind = FindingKind::kUnawaitedCopy, .by = Self(copy.site), .object = static_cast<View*>(copy.to.object)});
    for (const Item& one : items_) {
      if (copies_made_[one.number] > index) continue;
      Note({.kind = FindingKind::kDivergence,
            .by = {copy.site, cell::kRead, group_, one.number},
            .detail = "not all work-items of a group make an async copy"});
      break;
    }
    ForEachElement(copy, scene_->group_size, [&](Target to, Target from, uint64_t size) {
      const uint64_t origin =
          from.object != nullptr ? Read(from, size, copy.site, value.data(), unset.data()) : GivePoison(size);
      if (to.object != nullptr) Write(to, size, copy.site, value.data(), unset.data(), origin);
      for (const Target& end : {to, from}) {
        if (end.object != nullptr) EndCopyAt(end, size);
      }
    });
  }
  while (first_open_copy_ < copies_.size() && copies_[first_open_copy_].done) ++first_open_copy_;
  if (!at_end) return;
  copies_.clear();
  copies_made_.clear();
  first_open_copy_ = 0;
}

// What the copy did there comes before all that the group does from now on.
void Worker::EndCopyAt(Target target, uint64_t size) {
  const auto& view = *static_cast<View*>(target.object);
  if (view.tracking == nullptr && view.cells == nullptr) return;
  const Cells place = CellsOf(view, target.offset, size);
  const uint64_t running = (view.tracking != nullptr ? global_now : local_.since) + (ItemNumber() << cell::kStampShift);
  for (uint64_t i = 0; i < place.count; ++i) {
    const std::atomic_ref one(place.first[i]);
    uint64_t found = one.load(std::memory_order_relaxed);
    if ((found ^ running) >> cell::kStampShift != 0 || (found & cell::kLocked) != 0) continue;
    one.compare_exchange_strong(found, view.tracking != nullptr ? found + (uint64_t{1} << cell::kStampShift) : 0);
  }
}

}  // namespace cltape::engine
