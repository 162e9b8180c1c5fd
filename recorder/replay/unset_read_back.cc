#include "recorder/replay/unset_read_back.h"

#include "base/bytes/interval_map.h"
#include "model/layout/packing.h"
#include "recorder/data/capture.h"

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

void WritePacked(const HostAccess& access, uint64_t start, std::string_view bytes) {
  access.region.ForEachRun({start, bytes.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    bytes.copy(access.base + offset, size, packed - start);
  });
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
  // The host may have changed its own memory since.
  const Memory* memory = As<Memory>(download.memory);
  const bool in_host = download.mapped && memory != nullptr && memory->uses_host;
  const std::optional<Region> place = in_host ? std::nullopt : InRoot(download);
  const OwnBytes* own = place ? As<Memory>(download.memory)->root().FindPart<OwnBytes>() : nullptr;
  if (own == nullptr) return unset_bytes;
  place->ForEachRun({0, place->size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    for (const Range part : own->kept.Covered({offset, size})) {
      unset_bytes.emplace_back(packed + part.offset - offset, own->bytes.substr(part.offset, part.size));
    }
  });
  return unset_bytes;
}

void WriteUnsetBytes(const HostAccess& download, const UnsetBytes& unset_bytes,
                     const std::shared_ptr<const TraceReader>& trace) {
  for (const auto& [start, bytes] : unset_bytes) WritePacked(download, start, bytes);
  if (!download.mapped || unset_bytes.empty()) return;
  // They are not the host's doing, and so no difference at the unmap.
  const auto chunks = std::make_shared<Chunks>(trace);
  SetBaseline(download, Content{Capture(download, {}, nullptr, chunks->sink()).data, chunks});
}

void AlignSharedTarget(const Effects& effects, const RecordedCall& recorded, InputSource& inputs) {
  const ObjectAccess* target = effects.target();
  for (uint32_t i = 0; target != nullptr && i < effects.shared.size(); ++i) {
    const SharedAccess& shared = effects.shared[i];
    const bool is_source =
        effects.upload && effects.upload->begin() < shared.end() && shared.begin() < effects.upload->end();
    if (shared.memory != target->object || !shared.host_writes || !shared.device_writes || is_source) continue;
    const Input* now = inputs.Get(Purpose::kUpload, kFirstSharedSlot + i);
    const std::optional<Input> was =
        now != nullptr ? RecordedInput(recorded, Purpose::kUpload, kFirstSharedSlot + i) : std::nullopt;
    if (!was || was->content.data == now->content.data || was->content.data.size != now->content.data.size) continue;
    const Ranges written = Subtract(Packed(Unpacked(target->region), shared.place), FedRanges(was->transfer.feeds));
    for (size_t index = 0; index < was->content.pieces(); ++index) {
      if (was->content.SamePiece(now->content, index)) continue;
      const Range whole = was->content.PieceRange(index);
      const std::string piece = was->content.Piece(index);
      for (const Range part : Subtract({whole}, Subtract({whole}, written)))
        WritePacked(shared, part.offset, std::string_view(piece).substr(part.offset - whole.offset, part.size));
    }
  }
}

}  // namespace cltape
