#include "trace/forged_trace.h"

#include <cstring>

#include "base/bytes/raw.h"
#include "base/os/file.h"
#include "trace/file/index.h"

namespace cltape::test {

using trace::BlockKind;

ForgedTrace::ForgedTrace() {
  Add(BlockKind::kHeader, {}, "").Add(BlockKind::kProcess, {}, "").Add(BlockKind::kExit, {}, "");
}

ForgedTrace& ForgedTrace::Add(BlockKind kind, trace::Owner owner, std::string_view payload) {
  blocks_ += BytesOf(MakeBlock(kind, owner, payload).header);
  blocks_ += payload;
  return *this;
}

ForgedTrace& ForgedTrace::AddRecords(std::string_view payload, uint32_t stream, uint64_t sequence) {
  return Add(BlockKind::kRecords, {0, stream, sequence}, payload);
}

ForgedTrace& ForgedTrace::AddChunk(std::string_view bytes) {
  return Add(BlockKind::kChunk, std::bit_cast<trace::Owner>(Hash(bytes)), bytes);
}

std::string ForgedTrace::Bytes() const {
  trace::FileHeader header = header_;
  header.length = sizeof header + blocks_.size();
  header.checksum = header.ExpectedChecksum();
  return std::string(BytesOf(header)) + blocks_;
}

std::string WithChecksumsMended(std::string bytes) {
  trace::FileHeader header;
  if (bytes.size() < sizeof header) return bytes;
  std::memcpy(&header, bytes.data(), sizeof header);
  header.length = bytes.size();
  header.checksum = header.ExpectedChecksum();
  std::memcpy(bytes.data(), &header, sizeof header);
  trace::BlockHeader block;
  for (size_t at = sizeof header; at + sizeof block <= bytes.size(); at += sizeof block + block.stored_size) {
    std::memcpy(&block, &bytes[at], sizeof block);
    const std::string_view payload = std::string_view(bytes).substr(at + sizeof block, block.stored_size);
    block = MakeBlock(block.kind, block.owner, payload, block.codec, block.raw_size).header;
    std::memcpy(&bytes[at], &block, sizeof block);
  }
  return bytes;
}

std::string PayloadsOf(const std::string& path, BlockKind kind) {
  const File file(path, FileAccess::kRead, path);
  const trace::Index index = trace::BuildIndex(file);
  std::string payloads;
  for (const trace::PlacedBlock& block : index.AllBlocks(file)) {
    if (block.header.kind == kind) payloads += ReadRaw(file, block);
  }
  return payloads;
}

}  // namespace cltape::test
