// The payloads of blocks, to and from their stored form.
#pragma once

#include <memory>
#include <string>

#include "trace/format/layout.h"

struct ZSTD_CCtx_s;

namespace cltape::trace {

// A program waits while its data is packed, and for a small chunk the usual effort takes longer than the transfer. So a
// recording packs those in a hurry, and a small trace gets them packed again.
inline bool IsPackedInAHurry(BlockKind kind, size_t size) { return kind == BlockKind::kChunk && size <= 16 << 10; }

// For one thread at a time.
class Compressor {
 public:
  Compressor();

  // The block points into `raw` or into this compressor, until the next call. Throws std::length_error
  // if `raw` is more than a block can hold.
  Block Pack(BlockKind kind, Owner owner, std::string_view raw, bool hurry = false);

 private:
  std::string_view Compress(std::string_view raw, int level);  // Empty if that saves too little.
  bool SampleCompresses(std::string_view raw);

  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string buffer_;
};

// A block in a file.
struct PlacedBlock {
  uint64_t offset = 0;
  BlockHeader header;

  uint64_t payload_offset() const { return offset + sizeof header; }
  uint64_t end() const { return payload_offset() + header.stored_size; }
};

// The payload as it is stored, and as it was given. Both throw Damage.
std::string ReadStored(const File& file, const PlacedBlock& block);
std::string ReadRaw(const File& file, const PlacedBlock& block);

// The same for a caller that has read the payload itself.
void CheckStored(const File& file, const PlacedBlock& block, std::string_view stored);
std::string Unpack(const File& file, const PlacedBlock& block, std::string stored);

}  // namespace cltape::trace
