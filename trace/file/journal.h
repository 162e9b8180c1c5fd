// A stream's newest records, or a process's newest chunks, in a block that is mapped and used again and again. What is
// in it outlives the process, and costs no system call.
#pragma once

#include <atomic>
#include <cstring>
#include <string>

#include "base/bytes/hash.h"
#include "trace/file/append.h"
#include "trace/format/compression.h"

namespace cltape::trace {

// Stands at the first offset in the payload that is a multiple of 8 in the file. The records follow.
struct JournalHead {
  struct alignas(8) Fill {
    uint32_t length;
    uint32_t checksum;  // Of each record in turn, seeded with the one before; the first with `sequence`.

    Fill With(std::string_view record, uint64_t sequence) const {
      return {static_cast<uint32_t>(length + record.size()),
              static_cast<uint32_t>(Checksum(record, length == 0 ? sequence : checksum))};
    }
    bool operator==(const Fill&) const = default;
  };
  uint64_t sequence;  // That of the block which these records will become.
  Fill fill;
};

inline constexpr size_t kJournalSize = size_t{64} << 10;

// The last eighth of a stream's journal is its *backlog*: calls after the records that don't know their places among
// those of other streams yet. Its last aligned word is a second Fill, as if the backlog stood directly after the
// records. So to store the first Fill anew also ends the backlog, in one step.
class Journal {
 public:
  // Adds the block, with its zeros really written: a hole would mean SIGBUS on a full disk.
  static Journal Reserve(Append& append, const File& file, BlockKind kind, Owner owner, size_t size);

  Journal() = default;

  uint64_t sequence() const { return sequence_; }
  std::string_view records() const { return {start(), fill_.length}; }
  std::string_view backlog() const { return {start() + capacity_, with_backlog_.length - fill_.length}; }

  // For records, with the backlog counted among them; and for the backlog alone.
  size_t room() const { return capacity_ - with_backlog_.length; }
  size_t room_in_backlog() const { return backlog_capacity_ - backlog().size(); }

  // Adds one record, which may come in two parts. It must have room, and the backlog must be empty.
  void Add(std::string_view record, std::string_view rest = {}) {
    char* place = start() + fill_.length;
    record.copy(place, record.size());
    rest.copy(place + record.size(), rest.size());
    Publish(fill_.With(rest.empty() ? record : std::string_view(place, record.size() + rest.size()), sequence_));
  }

  // The record must have both kinds of room.
  void AddToBacklog(std::string_view record) {
    record.copy(start() + capacity_ + backlog().size(), record.size());
    with_backlog_ = with_backlog_.With(record, sequence_);
    std::atomic_ref(backlog_fill()).store(with_backlog_, std::memory_order_release);
  }

  // Makes records of the backlog, as it is or in another form.
  void TakeInBacklog();
  void TakeInBacklog(std::string_view records);

  // Empties it, once its records are in the file as a block of their own, which is called sealing it.
  void StartNext();

 private:
  using Fill = JournalHead::Fill;

  JournalHead& head() const { return *reinterpret_cast<JournalHead*>(mapping_.data()); }
  char* start() const { return mapping_.data() + sizeof(JournalHead); }
  Fill& backlog_fill() const { return *reinterpret_cast<Fill*>(start() + capacity_ + backlog_capacity_); }

  void Publish(Fill fill) {
    with_backlog_ = fill_ = fill;
    std::atomic_ref(head().fill).store(fill, std::memory_order_release);
  }

  FileMapping mapping_;
  size_t capacity_ = 0;
  size_t backlog_capacity_ = 0;
  uint64_t sequence_ = 0;
  Fill fill_ = {};
  Fill with_backlog_ = {};
};

struct JournalContents {
  uint64_t sequence = 0;
  std::string records;
  std::string backlog;
};

// Throws Damage.
JournalContents ReadJournal(const File& file, const PlacedBlock& block);

}  // namespace cltape::trace
