// The trace file as one process writes it. Other processes may be adding to it too.
#pragma once

#include <mutex>

#include "cltape/records.h"
#include "trace/file/append.h"
#include "trace/file/destination.h"
#include "trace/file/journal.h"

namespace cltape::trace {

// Thrown in place of a write that would take the file past its limit.
class SizeLimitReached : public FileError {
 public:
  SizeLimitReached() : FileError("the trace has reached its limit") {}
};

// Safe to use from many threads. Its methods throw FileError; once it is closed, they do nothing.
class TraceFile {
 public:
  // Joins or replaces the file as TraceWriter's constructor says, and reserves the journal of stream 0.
  TraceFile(const std::string& path, uint64_t run, const TraceHeader& header, const ProcessInfo& process,
            uint64_t max_size, Journal& first_journal);

  // The trace had no room left for this process, and the file is closed.
  bool full_from_start() const { return full_from_start_; }

  const Destination& destination() const { return destination_; }
  uint32_t process() const { return process_; }

  bool has_limit() const { return max_size_ != UINT64_MAX; }

  void Add(const Block& block);
  void AddAll(std::string_view blocks);  // Each with its header before it.
  Journal AddJournal(uint32_t stream);
  Journal AddChunkJournal(size_t size);
  void NoteFailure(int error) noexcept;
  void Close();

 private:
  void Enter(Append& append, const File& file, const ProcessInfo& process, Journal& first_journal);
  Journal ReserveJournal(Append& append, const File& file, uint32_t stream) const;
  void RequireRoom(const Append& append, uint64_t size) const;
  template <typename Change>
  void Commit(Change change);

  const Destination destination_;
  const uint64_t max_size_;
  uint32_t process_ = 0;
  bool full_from_start_ = false;

  std::mutex mutex_;
  File file_;
  Presence presence_;
  bool closed_ = false;
};

}  // namespace cltape::trace
