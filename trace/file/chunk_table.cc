#include "trace/file/chunk_table.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "base/bytes/raw.h"
#include "base/os/file.h"
#include "trace/format/decode.h"

namespace cltape::trace {
namespace {

std::tuple<uint64_t, uint64_t, uint64_t> OrderOf(const ChunkPlace& place) {
  return {place.digest.low, place.digest.high, uint64_t{place.offset}};
}

PlacedBlock BlockFrom(std::string_view bytes, const ChunkPlace& place, const File& file) {
  const PlacedBlock block{place.offset, ValueIn<BlockHeader>(bytes)};
  if (bytes.size() < sizeof block.header || block.header.checksum != block.header.ExpectedChecksum() ||
      block.header.digest() != place.digest)
    throw Damage(file.name(), place.offset, "a block has changed since the trace was opened");
  return block;
}

std::string BytesAt(const File& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(file.ReadAt(offset, bytes.data(), size));
  return bytes;
}

}  // namespace

ChunkPlace ChunkPlace::Of(const PlacedBlock& block) {
  if (block.header.raw_size > kChunkSize) throw Malformed("a chunk is too large");
  const ChunkPlace place = {block.header.digest(), block.offset, block.header.raw_size};
  if (place.offset != block.offset) throw Malformed("the trace has over 32 TiB");
  return place;
}

PlacedBlock ChunkPlace::BlockIn(const File& file) const {
  return BlockFrom(BytesAt(file, offset, sizeof(BlockHeader)), *this, file);
}

std::string ChunkPlace::Read(const File& file) const {
  constexpr size_t kReadWithHeader = size_t{16} << 10;  // Up to here, a second read costs more than bytes to spare.
  std::string stored = BytesAt(file, offset, sizeof(BlockHeader) + (raw_size <= kReadWithHeader ? raw_size : 0));
  const PlacedBlock block = BlockFrom(stored, *this, file);
  if (stored.erase(0, sizeof block.header).size() < block.header.stored_size)
    stored = BytesAt(file, block.payload_offset(), block.header.stored_size);
  stored.resize(std::min<size_t>(stored.size(), block.header.stored_size));
  CheckStored(file, block, stored);
  std::string bytes = Unpack(file, block, std::move(stored));
  if (Hash(bytes) != digest) throw Damage(file.name(), offset, "a chunk does not match its hash");
  return bytes;
}

void ChunkTable::Sort() {
  constexpr size_t kInABucket = 16;
  std::ranges::sort(places_, {}, OrderOf);
  bucket_bits_ = static_cast<int>(std::bit_width(places_.size() / kInABucket));
  bucket_starts_.assign((size_t{1} << bucket_bits_) + 1, 0);
  for (const ChunkPlace& place : places_) ++bucket_starts_[BucketOf(place.digest) + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
}

const ChunkPlace* ChunkTable::Find(const Digest& digest) const {
  const auto start_of = [&](size_t bucket) { return places_.begin() + static_cast<ptrdiff_t>(bucket_starts_[bucket]); };
  const auto last = start_of(BucketOf(digest) + 1);
  const auto found = std::ranges::lower_bound(start_of(BucketOf(digest)), last, digest, {}, &ChunkPlace::digest);
  return found != last && found->digest == digest ? &*found : nullptr;
}

}  // namespace cltape::trace
