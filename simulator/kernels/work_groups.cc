#include "cltape/internal/work_groups.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/local.h"
#include "engine/run/shadow/poison.h"
#include "simulator/kernels/barrier_ring.h"

namespace cltape::sim {

void ThrowOutsideLocal(size_t index, size_t size) {
  throw Error(
      Format("index {} is outside a local argument of {}", static_cast<int64_t>(index), Plural(size, "element")));
}

WorkGroups::WorkGroups(const Launch& launch) : launch_(launch) {
  for (const LaunchArgument& argument : launch.arguments) {
    const uint64_t size = argument.kind == ArgumentKind::kLocal ? argument.size : 0;
    locals_.emplace_back((size + sizeof(LocalBlock) - 1) / sizeof(LocalBlock));
  }
  PoisonLocals();
}

WorkGroups::~WorkGroups() = default;

void WorkGroups::PoisonLocals() {
  for (std::vector<LocalBlock>& blocks : locals_) {
    for (LocalBlock& block : blocks) block.words.fill(engine::kPoisonWord);
  }
}

bool WorkGroups::NextGroup() {
  if (std::ranges::count(launch_.global, 0) != 0) return false;
  if (std::exchange(started_, true)) {
    size_t axis = 0;
    while (axis < id_.size() && ++id_[axis] * launch_.local[axis] >= launch_.global[axis]) id_[axis++] = 0;
    if (axis == id_.size()) return false;
    PoisonLocals();
  }
  for (size_t axis = 0; axis < id_.size(); ++axis) {
    const uint64_t start = id_[axis] * launch_.local[axis];
    origin_[axis] = launch_.offset[axis] + start;
    size_[axis] = std::min(launch_.local[axis], launch_.global[axis] - start);
  }
  return true;
}

bool WorkGroups::StartPlainGroup() {
  plain_ = false;
  while (!plain_ && NextGroup()) {
    try {
      item_({0, 0, 0});
      plain_ = ring_ == nullptr || !ring_->Finish();
    } catch (...) {
      // The other work-items must unwind while the kernel's arguments are alive.
      if (ring_ != nullptr) ring_->Stop();
      throw;
    }
  }
  return plain_;
}

void WorkGroups::Barrier(std::source_location where) {
  if (ring_ == nullptr) ring_ = std::make_unique<BarrierRing>(*this, item_);
  if (plain_) ring_->ThrowFirstHasEnded(where);
  ring_->Wait(where);
}

}  // namespace cltape::sim
