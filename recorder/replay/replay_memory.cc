#include "recorder/replay/replay_memory.h"

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/handles.h"
#include "model/effects/effects.h"
#include "model/state/stale_handles.h"

namespace cltape {
namespace {

void RetireUnlessStale(void* handle) {
  if (!IsStale(handle)) RetireHandle(handle);
}

struct OwnedHandle {
  std::unique_ptr<void, void (*)(void*)> handle{nullptr, &RetireUnlessStale};
};

struct OwnedPages {
  std::shared_ptr<Pages> whole;
  std::shared_ptr<Pages> on_device;
  std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<Pages>> image_maps;  // By offset and size.
};

}  // namespace

void OwnHandle(Object& object) { object.Part<OwnedHandle>().handle.reset(object.handle); }

std::shared_ptr<Pages> Reserve(uint64_t size, uint64_t alignment) {
  auto pages = std::make_shared<Pages>(size, alignment);
  if (pages->data() == nullptr) throw Error(Format("the replay can't reserve {} of memory", ByteSize(size)));
  return pages;
}

void OwnPages(Object& object, std::shared_ptr<Pages> pages) { object.Part<OwnedPages>().whole = std::move(pages); }

void DiscardPages(const Object& object) {
  const auto* owned = object.FindPart<OwnedPages>();
  if (owned == nullptr) return;
  if (owned->whole) owned->whole->Discard();
  for (const auto& [place, pages] : owned->image_maps) pages->Discard();
}

char* BufferPointer(Memory& memory) {
  if (memory.host != nullptr) return memory.host;
  Memory& root = memory.root();
  const bool inside = Range{0, root.size}.Contains({memory.offset_in_root, memory.size});
  std::shared_ptr<Pages>& pages = (inside ? root : memory).Part<OwnedPages>().whole;
  if (!pages) pages = Reserve(inside ? root.size : memory.size);
  return pages->data() + (inside ? memory.offset_in_root : 0);
}

char* DeviceAddress(Memory& memory) {
  if (memory.address != nullptr) return memory.address;
  return (memory.Part<OwnedPages>().on_device = Reserve(memory.size + 1))->data();
}

char* MapPointer(const CallRecord& call, Memory& memory) {
  const std::optional<Region> region = MappedRegion(call, memory);
  const uint64_t offset = MapOffset(call, memory);
  if (!memory.image) return BufferPointer(memory) + (region ? offset : 0);
  const std::optional<Region> whole = memory.image->Whole();
  const bool in_host = memory.host != nullptr && region && whole &&
                       (region->rows == 1 || region->row_pitch == whole->row_pitch) &&
                       (region->slices == 1 || region->slice_pitch == whole->slice_pitch);
  if (in_host) return memory.host + offset;
  // Programs may touch whole rows, padding included, and go by the slice pitch of a 1D array whatever the driver does.
  const uint64_t slice_pitch = memory.image->stored_by_row_pitch ? call.Output(Param::kImageSlicePitch).number : 0;
  const uint64_t size = region ? std::max(region->span().size + region->row_pitch, region->rows * slice_pitch) : 0;
  std::shared_ptr<Pages>& pages = memory.Part<OwnedPages>().image_maps[{offset, size}];
  if (!pages) pages = Reserve(size);
  return pages->data();
}

}  // namespace cltape
