// The bytes of the container: the file header and the block headers of docs/trace-format.md.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/os/file.h"
#include "cltape/data.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"

namespace cltape::trace {

static_assert(std::endian::native == std::endian::little, "Headers are read and written as they lie in memory.");

inline constexpr std::array<char, 8> kSignature = {'\x89', 'C', 'L', 'T', 'A', 'P', 'E', '\n'};
inline constexpr uint16_t kMajorVersion = 1;
inline constexpr uint16_t kMinorVersion = 1;
inline constexpr uint32_t kMaxPayload = uint32_t{256} << 20;

struct FileHeader {
  std::array<char, 8> signature = kSignature;
  uint16_t major = kMajorVersion;
  uint16_t minor = kMinorVersion;
  uint32_t processes = 0;
  uint64_t run = 0;
  uint64_t length = sizeof(FileHeader);  // Bytes beyond it are an append that was not finished.
  uint32_t checksum = 0;
  // Checks itself, so that a writer which can no longer take the lock can still set it.
  uint32_t failure = 0;

  static uint32_t Failure(int error) { return (static_cast<uint32_t>(error) * 0x10001U) ^ 0xffff0000U; }
  int error() const { return static_cast<int>(failure & 0xffffU); }
  uint32_t ExpectedChecksum() const;
  bool Intact() const { return checksum == ExpectedChecksum() && (failure == 0 || failure == Failure(error())); }
};
static_assert(sizeof(FileHeader) == 40);

// Stands in place of an errno: the writers have stopped at the size that they were given.
inline constexpr int kSizeLimitReached = 0xffff;

enum class BlockKind : uint8_t {
  kHeader = 1,
  kProcess,
  kDevice,
  kRecords,
  kJournal,
  kChunk,
  kExit,
  kEnding,
  kChunkJournal
};
constexpr bool IsJournal(BlockKind kind) { return kind == BlockKind::kJournal || kind == BlockKind::kChunkJournal; }

enum class Codec : uint8_t { kStored, kZstd };

// What a block belongs to. A chunk has its digest in this place.
struct Owner {
  uint32_t process = 0;
  uint32_t stream = 0;
  uint64_t sequence = 0;
};

struct BlockHeader {
  BlockKind kind = {};
  Codec codec = Codec::kStored;
  uint16_t reserved = 0;
  uint32_t stored_size = 0;
  Owner owner;
  uint64_t payload_checksum = 0;
  uint32_t raw_size = 0;
  uint32_t checksum = 0;

  Digest digest() const { return std::bit_cast<Digest>(owner); }
  uint32_t ExpectedChecksum() const;
};
static_assert(sizeof(BlockHeader) == 40);

// A block that is ready to be appended.
struct Block {
  BlockHeader header;
  std::string_view payload;
};

// `payload` is `raw_size` bytes in the form that `codec` gives them.
Block MakeBlock(BlockKind kind, Owner owner, std::string_view payload, Codec codec, size_t raw_size);
inline Block MakeBlock(BlockKind kind, Owner owner, std::string_view payload) {
  return MakeBlock(kind, owner, payload, Codec::kStored, payload.size());
}

// What the first bytes of a file show.
struct Identity {
  enum class Kind : uint8_t {
    kTrace,
    kEmpty,
    kUnreadable,  // Not a trace, or one of another major version.
    kBroken,      // A trace whose header is cut short or damaged.
  };
  Kind kind = Kind::kTrace;
  FileHeader header;
  std::string problem;   // "t.cltape is empty"; for all but kTrace.
  bool foreign = false;  // Nothing in it says that it ever was a trace.
};
Identity Identify(const File& file);

// Bytes that fail their checksum or make no sense.
class Damage : public IncompleteTraceError {
 public:
  Damage(const std::string& path, uint64_t offset, const std::string& fault);
  Integrity integrity() const { return {Integrity::State::kDamaged, what() + reason_at_, offset_}; }

 private:
  uint64_t offset_;
  size_t reason_at_;
};

}  // namespace cltape::trace
