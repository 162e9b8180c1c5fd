#include "trace/file/journal.h"

#include <optional>
#include <protozero/pbf_reader.hpp>

namespace cltape::trace {
namespace {

using Fill = JournalHead::Fill;

constexpr int kReadAttempts = 8;

static_assert(std::atomic_ref<Fill>::is_always_lock_free);

uint64_t HeadOffset(uint64_t payload_offset) { return (payload_offset + 7) / 8 * 8; }
uint64_t BacklogFillOffset(uint64_t payload_end) { return payload_end / 8 * 8 - sizeof(Fill); }

// None if they are no records.
std::optional<Fill> WithAll(Fill fill, std::string_view records, uint64_t sequence) {
  try {
    protozero::pbf_reader reader(records.data(), records.size());
    for (const char* start = records.data(); reader.next(); start = reader.data().data()) {
      reader.skip();
      fill = fill.With({start, reader.data().data()}, sequence);
    }
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  return fill;
}

// What lies between two fills. None unless it agrees with them.
std::optional<std::string> ReadBetween(const File& file, const PlacedBlock& block, Fill from, Fill to,
                                       uint64_t sequence) {
  const uint64_t start = HeadOffset(block.payload_offset()) + sizeof(JournalHead);
  if (to.length < from.length || start + to.length > block.end()) return std::nullopt;
  std::string records(to.length - from.length, '\0');
  file.ReadAt(start + from.length, records.data(), records.size());
  if (WithAll(from, records, sequence) != to) return std::nullopt;
  return records;
}

std::optional<JournalContents> TryRead(const File& file, const PlacedBlock& block) {
  JournalHead head = {};
  if (file.ReadAt(HeadOffset(block.payload_offset()), &head, sizeof head) != sizeof head) return std::nullopt;
  std::optional<std::string> records = ReadBetween(file, block, {}, head.fill, head.sequence);
  if (!records) return std::nullopt;
  // Only its checksum tells a backlog from what earlier records have left.
  Fill end = {};
  file.ReadAt(BacklogFillOffset(block.end()), &end, sizeof end);
  return JournalContents{head.sequence, std::move(*records),
                         ReadBetween(file, block, head.fill, end, head.sequence).value_or("")};
}

}  // namespace

Journal Journal::Reserve(Append& append, const File& file, BlockKind kind, Owner owner, size_t size) {
  const std::string zeros(size, '\0');
  const uint64_t payload = append.Add(MakeBlock(kind, owner, zeros));
  Journal journal;
  journal.mapping_ = FileMapping(file, HeadOffset(payload), payload + size - HeadOffset(payload));
  journal.capacity_ = BacklogFillOffset(payload + size) - HeadOffset(payload) - sizeof(JournalHead);
  return journal;
}

void Journal::TakeInBacklog(std::string_view records) {
  records.copy(start() + fill_.length, records.size());
  end_ = WithAll(fill_, records, sequence_).value();
  TakeInBacklog();
}

void Journal::StartNext() {
  // In this order, or a kill in between would give the sealed records the next number too.
  fill_ = end_ = {};
  std::atomic_ref(backlog_fill()).store(end_);
  std::atomic_ref(head().fill).store(fill_);
  std::atomic_ref(head().sequence).store(++sequence_);
}

JournalContents ReadJournal(const File& file, const PlacedBlock& block) {
  // A writer that is alive can start the journal afresh while it is being read.
  for (int attempt = 0; attempt < kReadAttempts; ++attempt) {
    if (std::optional<JournalContents> contents = TryRead(file, block)) return std::move(*contents);
  }
  throw Damage(file.name(), block.offset,
               block.header.kind == BlockKind::kJournal ? "a thread's last records fail their checksum"
                                                        : "a process's last chunks fail their checksum");
}

}  // namespace cltape::trace
