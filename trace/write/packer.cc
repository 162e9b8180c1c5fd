#include "trace/write/packer.h"

#include "base/bytes/raw.h"

namespace cltape::trace {

void Packer::Add(BlockKind kind, Owner owner, std::string_view raw) {
  Compressor compressor = Take();
  file_.Add(compressor.Pack(kind, owner, raw, /*hurry=*/true));
  if (raw.size() <= kChunkSize) GiveBack(std::move(compressor));
}

std::string Packer::PackAll(std::span<const NamedChunk> chunks) {
  size_t most = 0;
  for (const NamedChunk& chunk : chunks) most += sizeof(BlockHeader) + chunk.bytes.size();
  std::string blocks;
  blocks.reserve(most);
  Compressor compressor = Take();
  for (const NamedChunk& chunk : chunks) {
    const Block block =
        compressor.Pack(BlockKind::kChunk, std::bit_cast<Owner>(chunk.digest), chunk.bytes, /*hurry=*/true);
    blocks.append(BytesOf(block.header)).append(block.payload);
  }
  GiveBack(std::move(compressor));
  return blocks;
}

Compressor Packer::Take() {
  const std::lock_guard guard(mutex_);
  if (idle_.empty()) return {};
  Compressor compressor = std::move(idle_.back());
  idle_.pop_back();
  return compressor;
}

void Packer::GiveBack(Compressor compressor) {
  const std::lock_guard guard(mutex_);
  idle_.push_back(std::move(compressor));
}

}  // namespace cltape::trace
