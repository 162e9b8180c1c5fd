#include "recorder/replay/unset_read_back.h"

#include <cstring>

#include "base/bytes/interval_map.h"
#include "model/layout/packing.h"

namespace cltape {
namespace {

// Kept with the object that owns the bytes.
struct OwnBytes {
  IntervalMap<bool> kept;
  std::string bytes;
};

std::optional<Region> InRoot(const HostAccess& access) {
  const Memory* memory = As<Memory>(access.memory);
  return memory != nullptr ? memory->InRoot(access.place) : std::nullopt;
}

}  // namespace

void ForgetUnsetBytes(const Effects& effects) {
  for (const ObjectAccess& access : effects.objects) {
    OwnBytes* own = access.writes ? access.memory().root().FindPart<OwnBytes>() : nullptr;
    if (own == nullptr) continue;
    const std::optional<Region> written = access.memory().InRoot(access.region);
    if (!written) own->kept = {};
    for (const Range range : written ? Unpacked(*written) : Ranges{}) own->kept.Erase(range);
  }
}

void KeepUnsetBytes(const HostAccess& upload, const Input& input, const Ranges& ranges) {
  const std::optional<Region> place = InRoot(upload);
  if (ranges.empty() || !place || place->size() != input.content.data.size || !input.transfer.relocations.empty())
    return;
  auto& own = As<Memory>(upload.memory)->root().Part<OwnBytes>();
  own.bytes.resize(std::max(own.bytes.size(), place->span().end()));
  const std::string bytes = Resolved(input, {0, place->size()});
  place->ForEachRun({0, bytes.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    bytes.copy(&own.bytes[offset], size, packed);
  });
  for (const Range range : Unpacked(ranges, *place)) own.kept.Set(range, true);
}

UnsetBytes UnsetBytesOf(const HostAccess& download) {
  UnsetBytes unset_bytes;
  const std::optional<Region> place = download.mapped ? std::nullopt : InRoot(download);
  const OwnBytes* own = place ? As<Memory>(download.memory)->root().FindPart<OwnBytes>() : nullptr;
  if (own == nullptr) return unset_bytes;
  place->ForEachRun({0, place->size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    for (const Range part : own->kept.Covered({offset, size})) {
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
