#include "trace/format/layout.h"

#include "base/bytes/hash.h"
#include "base/bytes/raw.h"
#include "base/os/file.h"
#include "base/text/text.h"

namespace cltape::trace {
namespace {

std::string_view WhyForeign(std::string_view start) {
  if (start.starts_with("version https://git-lfs")) return ", but a Git LFS pointer: run git lfs pull";
  if (start.starts_with("\211CLTAPE\r") || start.starts_with("\357\277\275CLTAPE")) {
    return " any more: it was converted as text (in Git, mark *.cltape as binary)";
  }
  return "";
}

// A changed byte in the version must not pass for a later format.
bool OnlyVersionIsWrong(FileHeader header) {
  header.major = kMajorVersion;
  return header.Intact();
}

Identity IdentifyOnce(const File& file) {
  using Kind = Identity::Kind;
  FileHeader header;
  const size_t size = file.ReadAt(0, &header, sizeof header);
  const std::string_view start = BytesOf(header, size);
  if (size == 0) return {Kind::kEmpty, {}, Format("{} is empty", file.name())};
  if (!start.starts_with(BytesOf(kSignature))) {
    return {Kind::kUnreadable,
            {},
            Format("{} is not a cltape trace{}", file.name(), WhyForeign(start)),
            WhyForeign(start).empty()};
  }
  if (header.major > kMajorVersion && size >= offsetof(FileHeader, processes) && !OnlyVersionIsWrong(header)) {
    return {Kind::kUnreadable,
            {},
            Format("{} has trace format {}.{}, and this cltape reads format {}: use a newer cltape", file.name(),
                   header.major, header.minor, kMajorVersion)};
  }
  if (size < sizeof header) return {Kind::kBroken, {}, Format("{} is cut short: it ends in its header", file.name())};
  if (!header.Intact() || header.major != kMajorVersion || header.length < sizeof header) {
    return {Kind::kBroken, {}, Format("{} is damaged: its header fails its checksum", file.name())};
  }
  return {Kind::kTrace, header, {}};
}

}  // namespace

uint32_t FileHeader::ExpectedChecksum() const {
  return static_cast<uint32_t>(Checksum(BytesOf(*this, offsetof(FileHeader, checksum))));
}

uint32_t BlockHeader::ExpectedChecksum() const {
  return static_cast<uint32_t>(Checksum(BytesOf(*this, offsetof(BlockHeader, checksum))));
}

Block MakeBlock(BlockKind kind, Owner owner, std::string_view payload, Codec codec, size_t raw_size) {
  BlockHeader header{.kind = kind,
                     .codec = codec,
                     .stored_size = static_cast<uint32_t>(payload.size()),
                     .owner = owner,
                     .payload_checksum = IsJournal(kind) ? 0 : Checksum(payload),
                     .raw_size = static_cast<uint32_t>(raw_size)};
  header.checksum = header.ExpectedChecksum();
  return {header, payload};
}

Identity Identify(const File& file) {
  Identity identity = IdentifyOnce(file);
  // Readers take no lock, and can catch a writer in the middle of the header.
  for (int retry = 0; retry < 3 && identity.kind == Identity::Kind::kBroken; ++retry) identity = IdentifyOnce(file);
  return identity;
}

Damage::Damage(const std::string& path, uint64_t offset, const std::string& fault)
    : IncompleteTraceError(Format("{} is damaged at byte {}: {}", path, offset, fault)),
      offset_(offset),
      reason_at_(path.size() + std::string_view(" is ").size()) {}

}  // namespace cltape::trace
