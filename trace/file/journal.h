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

// Its last aligned word is a second Fill, which also covers the *backlog*: calls after the records that don't know
// their places among those of other streams yet.
class Journal {
 public:
  // Adds the block, with its zeros really written: a hole would mean SIGBUS on a full disk.
  static Journal Reserve(Append& append, const File& file, BlockKind kind, Owner owner, size_t size);

  Journal() = default;

  uint64_t sequence() const { return sequence_; }
  std::string_view records() const { return {start(), fill_.length}; }
  std::string_view backlog() const { return {start() + fill_.length, end_.length - fill_.length}; }
  size_t room() const { return capacity_ - end_.length; }

  // A record, which may come in two parts. Both need room, and the first needs an empty backlog.
  void Add(std::string_view record, std::string_view rest = {}) {
    Put(record, rest);
    TakeInBacklog();
  }
  void AddToBacklog(std::string_view record) {
    Put(record, {});
    std::atomic_ref(backlog_fill()).store(end_, std::memory_order_release);
  }

  // Makes records of the backlog, as it is or in another form.
  void TakeInBacklog() {
    fill_ = end_;
    std::atomic_ref(head().fill).store(fill_, std::memory_order_release);
  }
  void TakeInBacklog(std::string_view records);

  // Empties it, once its records are in the file as a block of their own, which is called sealing it.
  void StartNext();

 private:
  using Fill = JournalHead::Fill;

  JournalHead& head() const { return *reinterpret_cast<JournalHead*>(mapping_.data()); }
  char* start() const { return mapping_.data() + sizeof(JournalHead); }
  Fill& backlog_fill() const { return *reinterpret_cast<Fill*>(start() + capacity_); }

  void Put(std::string_view record, std::string_view rest) {
    char* place = start() + end_.length;
    record.copy(place, record.size());
    rest.copy(place + record.size(), rest.size());
    end_ = end_.With(rest.empty() ? record : std::string_view(place, record.size() + rest.size()), sequence_);
  }

  FileMapping mapping_;
  size_t capacity_ = 0;
  uint64_t sequence_ = 0;
  Fill fill_ = {};
  Fill end_ = {};  // With the backlog.
};

struct JournalContents {
  uint64_t sequence = 0;
  std::string records;
  std::string backlog;
};

// Throws Damage.
JournalContents ReadJournal(const File& file, const PlacedBlock& block);

}  // namespace cltape::trace
