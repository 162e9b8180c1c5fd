#include "trace/file/append.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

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

struct flock SecondByte(short type) { return {.l_type = type, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1}; }

}  // namespace

Append::Append(const File& file) : file_(file), header_(ReadWholeHeader(file)), committed_(header_.length) {}

Append::Append(const File& empty, const FileHeader& header) : file_(empty), header_(header), committed_(sizeof header) {
  header_.length = sizeof header;
  file_.WriteAt(0, BytesOf(header_));
}

Append::~Append() {
  if (!pending_ || !file_.IsOpen()) return;
  [[maybe_unused]] const int status = ftruncate(file_.descriptor(), static_cast<off_t>(committed_));
}

uint64_t Append::Add(const Block& block) {
  pending_ = true;
  file_.WriteAt(header_.length, BytesOf(block.header), block.payload);
  const uint64_t payload_offset = header_.length + sizeof block.header;
  header_.length = payload_offset + block.payload.size();
  return payload_offset;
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
  const File file(path, O_RDWR, name);
  struct flock range = SecondByte(F_RDLCK);
  fcntl(file.descriptor(), F_OFD_SETLK, &range);  // Where this can't be done, AnyIn() always says yes.
  header_ = Mapping(file, 0, sizeof(FileHeader));
}

bool Presence::AnyIn(const File& file) {
  struct flock range = SecondByte(F_WRLCK);
  return fcntl(file.descriptor(), F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

void Presence::StoreFailure(int error) const {
  const uint32_t failure = FileHeader::Failure(error);
  std::memcpy(header_.data() + offsetof(FileHeader, failure), &failure, sizeof failure);
}

}  // namespace cltape::trace
