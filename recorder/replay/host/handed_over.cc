#include "recorder/replay/host/handed_over.h"

#include "base/os/memory/readable.h"
#include "recorder/data/capture.h"

namespace cltape {
namespace {

using HandedPlaces = std::map<std::pair<const char*, const char*>, HandedOver>;

}  // namespace

HandedOver& HandedOver::Of(const HostAccess& access) {
  return access.memory->Part<HandedPlaces>()[{access.begin(), access.end()}];
}

void HandedOver::Update(std::string_view now, Range range) {
  const std::string_view part = now.substr(range.offset, range.size);
  if (commands_ > 1 && bytes_.compare(range.offset, range.size, part) != 0) {
    Ranges changed;
    for (uint64_t i = range.offset; i < range.end(); ++i) {
      if (now[i] != bytes_[i]) Append(changed, {i, 1});
    }
    unconfirmed_.insert(unconfirmed_.end(), changed.begin(), changed.end());
  }
  part.copy(&bytes_[range.offset], range.size);
}

void HandedOver::Begin(const HostAccess& access) {
  HandedOver& handed = Of(access);
  const std::string_view now(access.begin(), access.end());
  ++handed.commands_;
  handed.bytes_.resize(now.size());
  if (!MayBeTouched(now.data(), now.size())) return;
  const std::optional<Data> data = HashChangedPieces(
      access, [](const Digest&) { return true; }, [](const Digest&, std::string_view) {});
  handed.pieces_.resize(data ? data->chunks.size() : 0);
  if (!data) return handed.Update(now, {0, now.size()});
  for (size_t i = 0; i < data->chunks.size(); ++i) {
    if (std::exchange(handed.pieces_[i], data->chunks[i]) == data->chunks[i]) continue;
    handed.Update(now, Intersection({i * kChunkSize, kChunkSize}, {0, now.size()}));
  }
}

void HandedOver::End(const HostAccess& access) {
  HandedOver& handed = Of(access);
  if (--handed.commands_ != 0) return;
  handed.unconfirmed_.clear();
  if (handed.pieces_.empty() || !access.memory->alive())
    access.memory->Part<HandedPlaces>().erase({access.begin(), access.end()});
}

void HandedOver::Deliver(char* to, uint64_t offset, std::string_view bytes, std::string_view before) {
  constexpr size_t kStride = 256;
  for (size_t start = 0; start < bytes.size(); start += kStride) {
    const std::string_view was =
        (before.empty() ? std::string_view(bytes_).substr(offset) : before).substr(start, kStride);
    if (bytes.substr(start, kStride) == was) continue;
    for (size_t i = start; i < std::min(start + kStride, bytes.size()); ++i) {
      char& then = bytes_[offset + i];
      if (to[i] == then && bytes[i] != was[i - start]) to[i] = then = bytes[i];
    }
  }
  if (!pieces_.empty()) pieces_[offset / kChunkSize].reset();
}

bool HandedOver::Confirms(const Input& end, const Ranges& accepted) {
  const Ranges asked = Subtract(Normalized(std::exchange(unconfirmed_, {})), accepted);
  const std::string bytes = asked.empty() ? "" : end.content.Read();
  const std::vector<Relocation>& pointers = end.transfer.relocations;
  return std::ranges::all_of(asked, [&](Range range) {
    const auto pointer =
        std::ranges::lower_bound(pointers, range.offset / sizeof(void*) * sizeof(void*), {}, &Relocation::offset);
    return (pointer != pointers.end() && pointer->offset < range.end()) ||
           (range.end() <= bytes.size() &&
            bytes.compare(range.offset, range.size, bytes_, range.offset, range.size) == 0);
  });
}

Content HandedOver::AsContent(const HostAccess& access, const std::shared_ptr<const TraceReader>& trace) {
  const auto chunks = std::make_shared<Chunks>(trace);
  const ChunkSink keep = chunks->sink();
  if (pieces_.empty()) {
    Region region = access.region;
    region.offset = 0;
    return {Capture({bytes_.data(), region}, {}, nullptr, keep).data, chunks};
  }
  Data data{bytes_.size()};
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const std::string_view piece = std::string_view(bytes_).substr(i * kChunkSize, kChunkSize);
    const std::optional<Digest> known = pieces_[i];
    keep(data.chunks.emplace_back(known ? *known : pieces_[i].emplace(Hash(piece))), piece);
  }
  return {data, chunks};
}

void ForgetSharedMemory(Object& object) {
  ForgetPieceHashes(object);
  if (auto* places = object.FindPart<HandedPlaces>())
    std::erase_if(*places, [](const auto& place) { return place.second.idle(); });
}

}  // namespace cltape
