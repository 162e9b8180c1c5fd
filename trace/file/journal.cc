#include "trace/file/journal.h"

#include <optional>
#include <protozero/pbf_reader.hpp>

namespace cltape::trace {
namespace {

constexpr int kReadAttempts = 8;

static_assert(std::atomic_ref<JournalHead::Fill>::is_always_lock_free);

uint64_t HeadOffset(uint64_t payload_offset) { return (payload_offset + 7) / 8 * 8; }

bool MatchesChecksum(std::string_view records, const JournalHead& head) {
  uint64_t checksum = records.empty() ? 0 : head.sequence;
  try {
    protozero::pbf_reader reader(records.data(), records.size());
    for (const char* start = records.data(); reader.next(); start = reader.data().data()) {
      reader.skip();
      checksum = static_cast<uint32_t>(Checksum({start, reader.data().data()}, checksum));
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return checksum == head.fill.checksum;
}

std::optional<JournalContents> TryRead(const File& file, const PlacedBlock& block) {
  const uint64_t offset = HeadOffset(block.payload_offset());
  JournalHead head = {};
  if (file.ReadAt(offset, &head, sizeof head) != sizeof head || offset + sizeof head + head.fill.length > block.end()) {
    return std::nullopt;
  }
  std::string records(head.fill.length, '\0');
  file.ReadAt(offset + sizeof head, records.data(), records.size());
  if (!MatchesChecksum(records, head)) return std::nullopt;
  return JournalContents{head.sequence, std::move(records)};
}

}  // namespace

Journal Journal::Reserve(Append& append, const File& file, Owner owner, size_t size) {
  const std::string zeros(size, '\0');
  const uint64_t payload = append.Add(MakeBlock(BlockKind::kJournal, owner, zeros));
  Journal journal;
  journal.mapping_ = FileMapping(file, HeadOffset(payload), payload + size - HeadOffset(payload));
  return journal;
}

void Journal::StartNext() {
  // In this order, or a kill in between would give the sealed records the next number too.
  fill_ = {};
  std::atomic_ref(head().fill).store(fill_);
  std::atomic_ref(head().sequence).store(++sequence_);
}

JournalContents ReadJournal(const File& file, const PlacedBlock& block) {
  // A writer that is alive can start the journal afresh while it is being read.
  for (int attempt = 0; attempt < kReadAttempts; ++attempt) {
    if (std::optional<JournalContents> contents = TryRead(file, block)) return std::move(*contents);
  }
  throw Damage(file.name(), block.offset, "a thread's last records fail their checksum");
}

}  // namespace cltape::trace
