#include "recorder/replay/unset_read_back.h"

#include <cstring>

namespace cltape {
namespace {

// Kept with the object that owns the bytes.
struct OwnBytes {
  Ranges kept;
  std::string bytes;
};

std::optional<Region> InRoot(const ObjectPtr& object, std::optional<Region> place) {
  Memory* memory = As<Memory>(object);
  if (memory == nullptr || memory->image || memory->root().image || !place || place->size() == 0) return std::nullopt;
  place->offset += memory->offset_in_root;
  return place;
}

}  // namespace

void ForgetUnsetBytes(const CallRecord& call, const Step& step) {
  for (const Use& use : step.uses) {
    Memory* memory = use.access == Access::kWrites ? As<Memory>(use.object) : nullptr;
    OwnBytes* own = memory != nullptr ? memory->root().FindPart<OwnBytes>() : nullptr;
    if (own == nullptr) continue;
    const std::optional<Region> written = InRoot(use.object, TouchedRegion(call, use));
    own->kept = written ? Subtract(own->kept, Unpacked({{0, written->size()}}, *written)) : Ranges{};
  }
}

void KeepUnsetBytes(const HostAccess& upload, const Input& input, const Ranges& ranges) {
  const std::optional<Region> place = InRoot(upload.memory, upload.place);
  if (ranges.empty() || !place || place->size() != input.content.data.size || !input.transfer.relocations.empty())
    return;
  auto& own = As<Memory>(upload.memory)->root().Part<OwnBytes>();
  own.bytes.resize(std::max(own.bytes.size(), place->span().end()));
  const std::string bytes = Resolved(input, {0, place->size()});
  place->ForEachRun({0, bytes.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    bytes.copy(&own.bytes[offset], size, packed);
  });
  std::ranges::copy(Unpacked(ranges, *place), std::back_inserter(own.kept));
  own.kept = Normalized(std::move(own.kept));
}

UnsetBytes UnsetBytesOf(const HostAccess& download) {
  UnsetBytes unset_bytes;
  const std::optional<Region> place = InRoot(download.memory, download.place);
  const OwnBytes* own = place ? As<Memory>(download.memory)->root().FindPart<OwnBytes>() : nullptr;
  if (own == nullptr) return unset_bytes;
  place->ForEachRun({0, place->size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    auto range = std::ranges::upper_bound(own->kept, offset, {}, &Range::end);
    for (; range != own->kept.end() && range->offset < offset + size; ++range) {
      const Range part = Intersection(*range, {offset, size});
      unset_bytes.emplace_back(packed + part.offset - offset, own->bytes.substr(part.offset, part.size));
    }
  });
  return unset_bytes;
}

void WriteUnsetBytes(const HostAccess& download, const UnsetBytes& unset_bytes) {
  for (const auto& [start, bytes] : unset_bytes) {
    const char* first = bytes.data();
    download.region.ForEachRun({start, bytes.size()},
                               [&, from = start](uint64_t offset, uint64_t packed, uint64_t size) {
                                 std::memcpy(download.base + offset, first + (packed - from), size);
                               });
  }
}

}  // namespace cltape
