#include "recorder/data/capture.h"

#include <cstring>

#include "base/bytes/raw.h"
#include "base/os/page_watch.h"
#include "base/os/readable.h"

namespace cltape {
namespace {

struct Baselines {
  struct Entry {
    const char* begin;
    const char* end;
    Content content;
  };
  std::vector<Entry> entries;
};

void Relocate(std::string& piece, uint64_t start, const ObjectTable& objects, std::vector<Relocation>& relocations) {
  for (size_t at = 0; at + sizeof(void*) <= piece.size(); at += sizeof(void*)) {
    const auto* pointer = ValueIn<const char*>(piece, at);
    const Memory* target = objects.FindSvm(pointer);
    if (target == nullptr) continue;
    const uint64_t offset = pointer - target->host;
    std::memcpy(&piece[at], &offset, sizeof offset);
    relocations.push_back({start + at, target->name});
  }
}

// Fed bytes are not read: the device may be writing them.
void Gather(const HostAccess& access, Range part, const std::vector<Feed>& feeds, std::string& piece) {
  if (!feeds.empty()) piece.clear();
  piece.resize(part.size);
  for (const Range range : Subtract({part}, FedRanges(feeds))) {
    access.region.ForEachRun(range, [&](uint64_t offset, uint64_t packed, uint64_t size) {
      std::memcpy(&piece[packed - part.offset], access.base + offset, size);
    });
  }
}

}  // namespace

std::optional<Data> Glance(const HostAccess& access) {
  const PageWatch::Lift lift(access.begin(), access.region.span().size);
  if (!IsStillMapped(access.begin(), access.region.span().size)) return std::nullopt;
  return Capture(access, {}, nullptr, [](const Digest&, std::string_view) {}).data;
}

Ranges FedRanges(const std::vector<Feed>& feeds) {
  Ranges ranges;
  for (const Feed& feed : feeds) ranges.push_back(feed.range);
  return Normalized(std::move(ranges));
}

Transfer Capture(const HostAccess& access, std::vector<Feed> feeds, const ObjectTable* objects, const ChunkSink& keep) {
  Transfer transfer;
  if (access.memory) transfer.object = access.memory->name;
  const PageWatch::Lift lift(access.begin(), access.region.span().size);  // A simulator may be beneath.
  if (!MayBeTouched(access.begin(), access.region.span().size)) {
    transfer.state = Transfer::State::kWithheld;
    return transfer;
  }
  const uint64_t size = access.region.size();
  const bool relocates = objects != nullptr && objects->HasSvm();
  transfer.data.size = size;
  // Each piece is copied first: a later command may change the memory between hashing it and storing it.
  std::string piece;
  for (uint64_t at = 0; at < size; at += kChunkSize) {
    Gather(access, {at, std::min<uint64_t>(kChunkSize, size - at)}, feeds, piece);
    if (relocates) Relocate(piece, at, *objects, transfer.relocations);
    AddPiece(transfer.data, piece, keep);
  }
  transfer.feeds = std::move(feeds);
  return transfer;
}

std::optional<Content> FindBaseline(const HostAccess& access) {
  Memory* memory = As<Memory>(access.memory);
  if (!access.mapped || memory == nullptr) return std::nullopt;
  for (const Baselines::Entry& entry : memory->root().Part<Baselines>().entries) {
    if (entry.begin == access.begin() && entry.end == access.end() && entry.content.data.size == access.region.size()) {
      return entry.content;
    }
  }
  return std::nullopt;
}

void SetBaseline(const HostAccess& access, std::optional<Content> content) {
  Memory* memory = As<Memory>(access.memory);
  if (!access.mapped || memory == nullptr) return;
  auto& entries = memory->root().Part<Baselines>().entries;
  std::erase_if(entries, [&](const auto& entry) { return entry.begin < access.end() && access.begin() < entry.end; });
  // Only open mappings and the object's own host memory are looked up again.
  constexpr size_t kSpareEntries = 16;
  if (entries.size() > memory->mappings.size() + kSpareEntries) entries.erase(entries.begin());
  if (content) entries.push_back({access.begin(), access.end(), std::move(*content)});
}

}  // namespace cltape
