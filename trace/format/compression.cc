#include "trace/format/compression.h"

#include <zstd.h>

#include <array>
#include <atomic>

#include "base/bytes/hash.h"
#include "base/bytes/raw.h"
#include "base/os/file.h"
#include "base/text/text.h"

namespace cltape::trace {
namespace {

constexpr int kLevel = 1;
constexpr int kHurriedLevel = -1;  // It finds repeats, but builds no Huffman table for the rest.
constexpr size_t kSamplePieces = 8;
constexpr size_t kPieceSize = 512;
constexpr size_t kSampleSize = kSamplePieces * kPieceSize;

// Saving less than an eighth is not worth the program's time, nor the reader's.
size_t Worthwhile(size_t size) { return size - size / 8; }

// To make a context takes longer than to unpack a small block, so the last one is kept.
size_t Decompress(std::string_view stored, std::string& raw) {
  static constinit std::atomic<ZSTD_DCtx*> spare = nullptr;
  ZSTD_DCtx* context = spare.exchange(nullptr);
  if (context == nullptr) context = ZSTD_createDCtx();
  if (context == nullptr) throw std::bad_alloc();
  const size_t size = ZSTD_decompressDCtx(context, raw.data(), raw.size(), stored.data(), stored.size());
  ZSTD_freeDCtx(spare.exchange(context));
  return size;
}

}  // namespace

Compressor::Compressor() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

Block Compressor::Pack(BlockKind kind, Owner owner, std::string_view raw, bool hurry) {
  if (raw.size() > kMaxPayload) {
    throw std::length_error(
        Format("a record of {} is over the limit of {}", ByteSize(raw.size()), ByteSize(kMaxPayload)));
  }
  if (kind != BlockKind::kChunk || raw.size() < 8 * kSampleSize || SampleCompresses(raw)) {
    const std::string_view packed = Compress(raw, hurry && IsPackedInAHurry(kind, raw.size()) ? kHurriedLevel : kLevel);
    if (!packed.empty()) return MakeBlock(kind, owner, packed, Codec::kZstd, raw.size());
  }
  return MakeBlock(kind, owner, raw);
}

std::string_view Compressor::Compress(std::string_view raw, int level) {
  const size_t limit = Worthwhile(raw.size());
  if (buffer_.size() < limit) buffer_.resize(limit);
  const size_t size = ZSTD_compressCCtx(context_.get(), buffer_.data(), limit, raw.data(), raw.size(), level);
  return {buffer_.data(), ZSTD_isError(size) != 0 ? 0 : size};
}

bool Compressor::SampleCompresses(std::string_view raw) {
  std::array<char, kSampleSize> sample;
  for (size_t i = 0; i < kSamplePieces; ++i) {
    raw.copy(&sample[i * kPieceSize], kPieceSize, i * (raw.size() / kSamplePieces));
  }
  return !Compress(BytesOf(sample), kLevel).empty();
}

void CheckStored(const File& file, const PlacedBlock& block, std::string_view stored) {
  if (stored.size() != block.header.stored_size || Checksum(stored) != block.header.payload_checksum) {
    throw Damage(file.name(), block.offset, "a block fails its checksum");
  }
}

std::string ReadStored(const File& file, const PlacedBlock& block) {
  std::string stored(block.header.stored_size, '\0');
  stored.resize(file.ReadAt(block.payload_offset(), stored.data(), stored.size()));
  CheckStored(file, block, stored);
  return stored;
}

std::string ReadRaw(const File& file, const PlacedBlock& block) { return Unpack(file, block, ReadStored(file, block)); }

std::string Unpack(const File& file, const PlacedBlock& block, std::string stored) {
  const BlockHeader& header = block.header;
  if (header.codec == Codec::kStored && header.raw_size == stored.size()) return stored;
  if (header.codec == Codec::kZstd && ZSTD_getFrameContentSize(stored.data(), stored.size()) == header.raw_size) {
    std::string raw(header.raw_size, '\0');
    if (Decompress(stored, raw) == raw.size()) return raw;
  }
  throw Damage(file.name(), block.offset,
               Format("a block of codec {} cannot be unpacked", static_cast<int>(header.codec)));
}

}  // namespace cltape::trace
