#include "trace/file/chunk_table.h"

#include <algorithm>
#include <tuple>

#include "base/os/file.h"
#include "trace/format/decode.h"

namespace cltape::trace {
namespace {

std::tuple<uint64_t, uint64_t, uint64_t> OrderOf(const ChunkPlace& place) {
  return {place.digest.low, place.digest.high, uint64_t{place.offset}};
}

}  // namespace

PlacedBlock ChunkPlace::BlockIn(const File& file) const {
  PlacedBlock block{.offset = offset};
  if (file.ReadAt(offset, &block.header, sizeof block.header) != sizeof block.header ||
      block.header.checksum != block.header.ExpectedChecksum() || block.header.digest() != digest)
    throw Damage(file.name(), offset, "a block has changed since the trace was opened");
  return block;
}

void ChunkTable::Add(const PlacedBlock& block) {
  if (block.header.raw_size > kChunkSize) throw Malformed("a chunk is too large");
  const ChunkPlace place = {block.header.digest(), block.offset, block.header.raw_size};
  if (place.offset != block.offset) throw Malformed("the trace has over 32 TiB");
  places_.push_back(place);
}

void ChunkTable::Sort() { std::ranges::sort(places_, {}, OrderOf); }

const ChunkPlace* ChunkTable::Find(const Digest& digest) const {
  const auto found = std::ranges::lower_bound(places_, OrderOf({digest, 0, 0}), {}, OrderOf);
  return found != places_.end() && found->digest == digest ? &*found : nullptr;
}

}  // namespace cltape::trace
