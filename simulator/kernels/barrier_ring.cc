#include "simulator/kernels/barrier_ring.h"

#include <cstring>
#include <string_view>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::sim {
namespace {

// No std::exception, so that a kernel's own handlers let it pass.
struct WorkItemStopped {};

bool SameBarrier(const std::optional<std::source_location>& a, const std::optional<std::source_location>& b) {
  if (!a || !b) return a.has_value() == b.has_value();
  return a->line() == b->line() && a->column() == b->column() &&
         (a->file_name() == b->file_name() || std::strcmp(a->file_name(), b->file_name()) == 0);
}

std::string BarrierText(const std::optional<std::source_location>& place) {
  if (!place) return "has ended";
  const std::string_view file = place->file_name();
  return Format("is at the barrier at {}:{}", file.substr(file.rfind('/') + 1), place->line());
}

std::string WorkIdText(const Triple& id, uint32_t dimensions) {
  std::string text = std::to_string(id[0]);
  for (uint32_t axis = 1; axis < dimensions; ++axis) text += Format(", {}", id[axis]);
  return dimensions == 1 ? text : "(" + text + ")";
}

}  // namespace

BarrierRing::BarrierRing(const WorkGroups& groups, const std::function<void(const Triple&)>& item)
    : groups_(groups), item_(item), fibers_(1) {}

void BarrierRing::Wait(std::source_location where) {
  if (current_ != 0) {
    if (!stopping_) HandOn(where);
    if (stopping_) throw WorkItemStopped();
    return;
  }
  const Triple& size = groups_.size();
  count_ = size[0] * size[1] * size[2];
  while (fibers_.size() < count_) {
    fibers_.emplace_back([this, index = fibers_.size()]() -> Fiber& {
      RunFiber(index);
      current_ = 0;
      return fibers_.front();
    });
  }
  Round(where);
}

bool BarrierRing::Finish() {
  if (count_ == 0) return false;
  Round(std::nullopt);
  count_ = 0;
  return true;
}

void BarrierRing::Stop() {
  stopping_ = true;
  for (; fibers_.size() > 1; fibers_.pop_back()) SwitchTo(fibers_.size() - 1);
}

void BarrierRing::ThrowFirstHasEnded(std::source_location where) const { throw Error(Disagreement("another", where)); }

void BarrierRing::Round(Place place) {
  first_ = place;
  if (count_ > 1 && !failure_) SwitchTo(1);
  if (failure_) std::rethrow_exception(failure_);
}

void BarrierRing::HandOn(Place place) {
  if (!failure_ && !SameBarrier(place, first_)) {
    const std::string other = "work-item " + WorkIdText(LocalId(current_), groups_.launch().dimensions);
    failure_ = std::make_exception_ptr(Error(Disagreement(other, place)));
  }
  SwitchTo(failure_ || current_ + 1 == count_ ? 0 : current_ + 1);
}

void BarrierRing::RunFiber(size_t index) {
  while (!stopping_) {
    try {
      item_(LocalId(index));
    } catch (...) {
      if (!stopping_) failure_ = std::current_exception();
    }
    // Not in the handler: all fibers share the thread's list of caught exceptions.
    if (!stopping_) HandOn(std::nullopt);
  }
}

void BarrierRing::SwitchTo(size_t index) { fibers_[std::exchange(current_, index)].SwitchTo(fibers_[index]); }

Triple BarrierRing::LocalId(size_t index) const {
  const Triple& size = groups_.size();
  return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

std::string BarrierRing::Disagreement(const std::string& other, Place place) const {
  return Format("in work-group {}, the first work-item {}, but {} {}; all must reach the same barriers",
                WorkIdText(groups_.id(), groups_.launch().dimensions), BarrierText(first_), other, BarrierText(place));
}

}  // namespace cltape::sim
