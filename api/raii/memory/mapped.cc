#include "cltape/raii/mapped.h"

#include "api/raii/calls.h"
#include "api/raii/memory/open_map.h"
#include "api/raii/memory/svm_allocation.h"
#include "base/text/text.h"

namespace cltape {
namespace {

void CheckMapped(const MappedView& view) {
  if (view.empty()) throw Error("the view is empty: it was unmapped, never mapped, or moved from");
}

}  // namespace

MappedView::MappedView() = default;

MappedView::MappedView(Shape shape, internal::OpenMap map)
    : map_(std::make_unique<internal::OpenMap>(std::move(map))), shape_(shape) {
  if (shape_.data == nullptr) throw Error("a map gave a null pointer, and no error");
  if (map_->svm) ++map_->svm->maps;
}

MappedView::MappedView(MappedView&& other) noexcept
    : map_(std::move(other.map_)), shape_(std::exchange(other.shape_, {})) {}

MappedView& MappedView::operator=(MappedView&& other) noexcept {
  MappedView taken(std::move(other));
  std::swap(map_, taken.map_);
  std::swap(shape_, taken.shape_);
  return *this;
}

MappedView::~MappedView() {
  if (empty()) return;
  try {
    const internal::OpenMap held = *map_;  // If this is the queue's last holder, the wait comes before its release.
    if (const Event unmapped = Unmap()) unmapped.Wait();
  } catch (const std::exception& error) {
    Warn(Format("{} in a destructor", error.what()));
  }
}

const Event& MappedView::event() const {
  CheckMapped(*this);
  return map_->event;
}

Event MappedView::Unmap(const WaitList& after) {
  CheckMapped(*this);
  const internal::OpenMap& map = *map_;
  WaitList waits = after;
  if (map.event) waits.push_back(map.event);  // An out-of-order queue could unmap before it maps.

  using internal::Enqueuing;
  Event unmapped =
      map.svm ? Enqueuing(map.queue, Function::kEnqueueSVMUnmap, waits, &map.svm->api).Run(shape_.data)
              : Enqueuing(map.queue, Function::kEnqueueUnmapMemObject, waits).Run(map.memory.As<cl_mem>(), shape_.data);
  if (map.svm) --map.svm->maps;
  shape_ = {};
  map_.reset();
  return unmapped;
}

void MappedView::CheckIndex(size_t index) const {
  CheckMapped(*this);
  if (index >= shape_.region[0])
    throw Error(Format("index {} is outside a view of {}", index, Plural(shape_.region[0], "element")));
}

void* MappedView::RowStart(size_t y, size_t z) const {
  CheckMapped(*this);
  const auto [width, height, depth] = shape_.region;
  if (y >= height || z >= depth) {
    throw Error(Format("row {} of slice {} is outside a view of {}x{}x{} pixels", y, z, width, height, depth));
  }
  return static_cast<std::byte*>(shape_.data) + z * shape_.slice_pitch + y * shape_.row_pitch;
}

}  // namespace cltape
