// A stream's newest records, in a block that is mapped and used again and again. A record in it
// outlives the process, and costs no system call.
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
  };
  uint64_t sequence;  // That of the block which these records will become.
  Fill fill;
};

inline constexpr size_t kJournalSize = size_t{64} << 10;

class Journal {
 public:
  // Adds the block, with its zeros really written: a hole would mean SIGBUS on a full disk.
  static Journal Reserve(Append& append, const File& file, Owner owner, size_t size);

  Journal() = default;

  uint64_t sequence() const { return sequence_; }
  std::string_view records() const { return {mapping_.data() + sizeof(JournalHead), fill_.length}; }

  // False if there is no room for it.
  bool Add(std::string_view record) {
    const size_t used = sizeof(JournalHead) + fill_.length;
    if (record.size() > mapping_.size() - used) return false;
    std::memcpy(mapping_.data() + used, record.data(), record.size());
    fill_ = {static_cast<uint32_t>(fill_.length + record.size()),
             static_cast<uint32_t>(Checksum(record, fill_.length == 0 ? sequence_ : fill_.checksum))};
    std::atomic_ref(head().fill).store(fill_, std::memory_order_release);
    return true;
  }

  // Empties it, once its records are in the file as a block of their own, which is called sealing it.
  void StartNext();

 private:
  JournalHead& head() const { return *reinterpret_cast<JournalHead*>(mapping_.data()); }

  FileMapping mapping_;
  uint64_t sequence_ = 0;
  JournalHead::Fill fill_ = {};
};

struct JournalContents {
  uint64_t sequence = 0;
  std::string records;
};

// Throws Damage.
JournalContents ReadJournal(const File& file, const PlacedBlock& block);

}  // namespace cltape::trace
