// The streams of a process as one, with each call's entry joined to its result.
#pragma once

#include <vector>

#include "cltape/trace_reader.h"
#include "trace/file/cursor.h"

namespace cltape::trace {

// Holds one block of each stream in memory.
class Merge {
 public:
  enum class MissingChunks : uint8_t { kAllow, kRefuse };

  Merge(const File& file, const Index& index, size_t process, MissingChunks missing_chunks);

  // Throws Damage, and has no more records after that.
  std::optional<Record> Next();

 private:
  void Start();
  bool Advance(Cursor& cursor);
  Cursor* Step();
  std::optional<Record> Decode(Cursor& cursor);
  bool HasChunks(const Transfer& transfer) const;
  bool HasChunks(const Data& data) const;

  const File& file_;
  const Index& index_;
  const ProcessIndex& process_;
  const MissingChunks missing_chunks_;

  std::vector<Cursor> cursors_;
  std::vector<Cursor*> waiting_;  // A heap, with the lowest tick on top.
  Cursor* current_ = nullptr;     // Moved on only when the next record is wanted, so an error comes in its turn.
  uint64_t tick_ = 0;
  uint64_t bytes_ = 0;  // Of all records, for WorkDone.
  uint64_t bytes_passed_ = 0;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace cltape::trace
