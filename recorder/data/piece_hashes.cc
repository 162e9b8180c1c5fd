#include "recorder/data/piece_hashes.h"

#include "base/bytes/range_index.h"
#include "base/os/memory/written_pages.h"

namespace cltape {
namespace {

constexpr size_t kFewestPieces = 4;

// Each page's first write costs a fault, which pays only if most pages have none.
constexpr size_t kCalmCaptures = 8;

// Kept with a memory object.
struct PieceHashes {
  std::vector<Digest> digests;
  size_t calm = 0;  // How many captures in a row found at most half of the pieces changed.
  std::optional<WrittenPages> pages;
};

}  // namespace

std::optional<Data> HashChangedPieces(const HostAccess& access, const HasChunk& has_chunk, const ChunkSink& keep) {
  Memory* memory = As<Memory>(access.memory);
  const uint64_t size = access.region.size();
  if (memory == nullptr || memory->references == 0 || access.begin() != memory->host || size != memory->size ||
      size != access.region.span().size || size < kFewestPieces * kChunkSize) {
    return std::nullopt;
  }
  auto& known = memory->Part<PieceHashes>();
  known.digests.resize((size + kChunkSize - 1) / kChunkSize);
  const Ranges written = (known.pages ? known.pages->Take() : std::nullopt).value_or(Ranges{{0, size}});
  auto next = written.begin();
  size_t changed = 0;
  std::string piece;  // A copy: the memory may change between hashing it and storing it.
  for (size_t index = 0; index < known.digests.size(); ++index) {
    const Range range = Intersection({index * kChunkSize, kChunkSize}, {0, size});
    while (next != written.end() && next->end() <= range.offset) ++next;
    if ((next == written.end() || next->offset >= range.end()) && has_chunk(known.digests[index])) continue;
    piece.assign(access.begin() + range.offset, range.size);
    const Digest digest = Hash(piece);
    changed += std::exchange(known.digests[index], digest) != digest ? 1 : 0;
    keep(digest, piece);
  }
  known.calm = changed <= known.digests.size() / 2 ? known.calm + 1 : 0;
  if (known.calm == 0) known.pages.reset();
  if (known.calm == kCalmCaptures) known.pages.emplace(AddressRange(access.begin(), size));
  return Data{size, {}, known.digests};
}

void ForgetPieceHashes(Object& memory) {
  if (auto* known = memory.FindPart<PieceHashes>()) known->pages.reset();
}

}  // namespace cltape
