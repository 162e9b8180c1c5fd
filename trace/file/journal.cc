#include "trace/file/journal.h"

#include <algorithm>
#include <optional>
#include <protozero/pbf_reader.hpp>

#include "cltape/range.h"

namespace cltape::trace {
namespace {

using Fill = JournalHead::Fill;

constexpr int kReadAttempts = 8;

static_assert(std::atomic_ref<Fill>::is_always_lock_free);

uint64_t HeadOffset(uint64_t payload_offset) { return (payload_offset + 7) / 8 * 8; }

// In the file. The second Fill follows it.
Range BacklogRoom(BlockKind kind, Range payload) {
  const uint64_t end = payload.end() / 8 * 8 - sizeof(Fill);
  const uint64_t start = kind == BlockKind::kJournal ? std::min(end, payload.end() - payload.size / 8) : end;
  return {start, end - start};
}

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

// The records at the start of `room` that lead from one fill to another. None unless they agree with those.
std::optional<std::string> ReadRecords(const File& file, Range room, Fill from, Fill to, uint64_t sequence) {
  if (to.length < from.length || to.length - from.length > room.size) return std::nullopt;
  std::string records(to.length - from.length, '\0');
  file.ReadAt(room.offset, records.data(), records.size());
  if (WithAll(from, records, sequence) != to) return std::nullopt;
  return records;
}

std::optional<JournalContents> TryRead(const File& file, const PlacedBlock& block) {
  JournalHead head = {};
  const uint64_t start = HeadOffset(block.payload_offset()) + sizeof head;
  if (start > block.end() || file.ReadAt(start - sizeof head, &head, sizeof head) != sizeof head) return std::nullopt;
  std::optional<std::string> records = ReadRecords(file, {start, block.end() - start}, {}, head.fill, head.sequence);
  if (!records) return std::nullopt;
  // Only its checksum tells a backlog from what earlier ones have left.
  const Range room = BacklogRoom(block.header.kind, {block.payload_offset(), block.header.stored_size});
  Fill with_backlog = {};
  file.ReadAt(room.end(), &with_backlog, sizeof with_backlog);
  return JournalContents{head.sequence, std::move(*records),
                         ReadRecords(file, room, head.fill, with_backlog, head.sequence).value_or("")};
}

}  // namespace

Journal Journal::Reserve(Append& append, const File& file, BlockKind kind, Owner owner, size_t size) {
  const std::string zeros(size, '\0');
  const uint64_t payload = append.Add(MakeBlock(kind, owner, zeros));
  Journal journal;
  journal.mapping_ = FileMapping(file, HeadOffset(payload), payload + size - HeadOffset(payload));
  const Range backlog = BacklogRoom(kind, {payload, size});
  journal.capacity_ = backlog.offset - HeadOffset(payload) - sizeof(JournalHead);
  journal.backlog_capacity_ = backlog.size;
  return journal;
}

void Journal::TakeInBacklog() {
  backlog().copy(start() + fill_.length, backlog().size());
  Publish(with_backlog_);
}

void Journal::TakeInBacklog(std::string_view records) {
  records.copy(start() + fill_.length, records.size());
  Publish(WithAll(fill_, records, sequence_).value());
}

void Journal::StartNext() {
  // In this order, or a kill in between would give the sealed records the next number too.
  Publish({});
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
