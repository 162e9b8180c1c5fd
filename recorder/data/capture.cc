#include "recorder/data/capture.h"

#include <atomic>
#include <cstring>
#include <list>
#include <map>

#include "base/bytes/raw.h"
#include "base/os/memory/page_watch.h"
#include "base/os/memory/readable.h"
#include "base/os/threads.h"

namespace cltape {
namespace {

// Kept with a memory object. No two overlap.
struct Baselines {
  struct Entry {
    const char* end;
    Content content;
    std::list<const char*>::iterator age;
  };
  std::map<const char*, Entry> entries;  // By their first bytes.
  std::list<const char*> oldest_first;
};

void Relocate(std::string& piece, uint64_t start, const ObjectTable& objects, std::vector<Relocation>& relocations) {
  for (size_t at = 0; at + sizeof(void*) <= piece.size(); at += sizeof(void*)) {
    const auto* pointer = ValueIn<const char*>(piece, at);
    const Memory* target = objects.FindPointee(pointer);
    if (target == nullptr) continue;
    const uint64_t offset = pointer - target->address;
    std::memcpy(&piece[at], &offset, sizeof offset);
    relocations.push_back({start + at, target->name});
  }
}

bool IsOneRun(const HostAccess& access) { return access.region.size() == access.region.span().size; }

// To start a thread takes as long as a piece does. With many, the file's one writer is the limit.
unsigned ThreadsFor(uint64_t size) {
  constexpr uint64_t kLeastForOne = 8 * kChunkSize;
  constexpr uint64_t kMostThreads = 4;
  return size < 2 * kLeastForOne ? 1 : std::min<uint64_t>({size / kLeastForOne, kMostThreads, ProcessorCount()});
}

// Fed bytes are not read: the device may be writing them.
void Gather(const HostAccess& access, Range part, const std::vector<Feed>& feeds, std::string& piece) {
  if (feeds.empty() && IsOneRun(access)) return void(piece.assign(access.begin() + part.offset, part.size));
  piece.assign(part.size, '\0');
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
  const ChunkSink drop = [](const Digest&, std::string_view) {};
  return IsOneRun(access) ? MakeData({access.begin(), access.end()}, drop) : Capture(access, {}, nullptr, drop).data;
}

Ranges FedRanges(const std::vector<Feed>& feeds) {
  Ranges ranges;
  for (const Feed& feed : feeds) ranges.push_back(feed.range);
  return Normalized(std::move(ranges));
}

Transfer Capture(const HostAccess& access, std::vector<Feed> feeds, const ObjectTable* objects, const ChunkSink& keep,
                 const HasChunk& has_chunk) {
  Transfer transfer;
  if (access.memory) transfer.object = access.memory->name;
  const PageWatch::Lift lift(access.begin(), access.region.span().size);  // A simulator may be beneath.
  if (!MayBeTouched(access.begin(), access.region.span().size)) {
    transfer.state = Transfer::State::kWithheld;
    return transfer;
  }
  const uint64_t size = access.region.size();
  const bool relocates = objects != nullptr && objects->HasPointees();
  if (has_chunk && feeds.empty() && !relocates) {
    if (std::optional<Data> data = HashChangedPieces(access, has_chunk, keep))
      return transfer.data = std::move(*data), transfer;
  }
  Data& data = transfer.data;
  data.size = size;
  if (size > kInlineLimit) data.chunks.resize((size + kChunkSize - 1) / kChunkSize);
  std::atomic<uint64_t> next = 0;
  RunOnThreads(relocates ? 1 : ThreadsFor(size), [&](unsigned) {
    // Each piece is copied first: a later command may change the memory between hashing it and storing it.
    std::string piece;
    for (uint64_t at = 0; (at = next.fetch_add(kChunkSize, std::memory_order_relaxed)) < size;) {
      Gather(access, {at, std::min<uint64_t>(kChunkSize, size - at)}, feeds, piece);
      if (relocates) Relocate(piece, at, *objects, transfer.relocations);
      if (data.chunks.empty()) {
        data.bytes = piece;
      } else {
        keep(data.chunks[at / kChunkSize] = Hash(piece), piece);
      }
    }
  });
  transfer.feeds = std::move(feeds);
  return transfer;
}

std::optional<Content> FindBaseline(const HostAccess& access) {
  Memory* memory = As<Memory>(access.memory);
  if (!access.mapped || memory == nullptr) return std::nullopt;
  const auto& entries = memory->root().Part<Baselines>().entries;
  const auto found = entries.find(access.begin());
  const bool same = found != entries.end() && found->second.end == access.end() &&
                    found->second.content.data.size == access.region.size();
  return same ? std::optional(found->second.content) : std::nullopt;
}

void SetBaseline(const HostAccess& access, std::optional<Content> content) {
  Memory* memory = As<Memory>(access.memory);
  if (!access.mapped || memory == nullptr) return;
  auto& [entries, oldest_first] = memory->root().Part<Baselines>();
  auto next = entries.lower_bound(std::max(access.end(), access.begin() + 1));
  while (next != entries.begin() &&
         (std::prev(next)->second.end > access.begin() || std::prev(next)->first == access.begin())) {
    oldest_first.erase(std::prev(next)->second.age);
    entries.erase(std::prev(next));
  }
  // Only open mappings and the object's own host memory are looked up again.
  constexpr size_t kSpareEntries = 16;
  if (entries.size() > memory->mappings.size() + kSpareEntries) {
    entries.erase(oldest_first.front());
    oldest_first.pop_front();
  }
  if (!content) return;
  oldest_first.push_back(access.begin());
  entries.emplace(access.begin(), Baselines::Entry{access.end(), std::move(*content), std::prev(oldest_first.end())});
}

}  // namespace cltape
