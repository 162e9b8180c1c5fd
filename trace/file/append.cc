#include "trace/file/append.h"

#include <cstring>

#include "base/bytes/raw.h"
#include "base/text/text.h"

namespace cltape::trace {
namespace {

FileHeader ReadWholeHeader(const File& file) {
  const Identity identity = Identify(file);
  if (identity.kind == Identity::Kind::kBroken) throw IncompleteTraceError(identity.problem);
  if (identity.kind != Identity::Kind::kTrace) throw FileError(identity.problem);
  if (file.Size() < identity.header.length) {
    throw IncompleteTraceError(Format("{} is cut short, so nothing can be added to it", file.name()));
  }
  return identity.header;
}

}  // namespace

Append::Append(const File& file) : file_(file), header_(ReadWholeHeader(file)), committed_(header_.length) {}

Append::Append(const File& empty, const FileHeader& header) : file_(empty), header_(header), committed_(sizeof header) {
  header_.length = sizeof header;
  file_.WriteAt(0, BytesOf(header_));
}

Append::~Append() {
  if (pending_ && file_.IsOpen()) file_.Truncate(committed_);
}

uint64_t Append::Add(const Block& block) {
  pending_ = true;
  file_.WriteAt(header_.length, BytesOf(block.header), block.payload);
  const uint64_t payload_offset = header_.length + sizeof block.header;
  header_.length = payload_offset + block.payload.size();
  return payload_offset;
}

void Append::AddAll(std::string_view blocks) {
  pending_ = true;
  file_.WriteAt(header_.length, blocks);
  header_.length += blocks.size();
}

uint32_t Append::AddProcess(std::string_view payload) {
  Add(MakeBlock(BlockKind::kProcess, {.process = header_.processes}, payload));
  return header_.processes++;
}

void Append::Commit() {
  header_.checksum = header_.ExpectedChecksum();
  file_.WriteAt(0, BytesOf(header_, offsetof(FileHeader, failure)));
  committed_ = header_.length;
  pending_ = false;
}

void WriteFailure(const File& file, int error) {
  file.WriteAt(offsetof(FileHeader, failure), BytesOf(FileHeader::Failure(error)));
}

Presence::Presence(const std::string& path, const std::string& name) {
  const File file(path, FileAccess::kWrite, name);
  file.MarkInUse();
  header_ = FileMapping(file, 0, sizeof(FileHeader));
}

void Presence::StoreFailure(int error) const {
  const uint32_t failure = FileHeader::Failure(error);
  std::memcpy(header_.data() + offsetof(FileHeader, failure), &failure, sizeof failure);
}

}  // namespace cltape::trace
