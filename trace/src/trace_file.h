// One process's hold on the trace that it writes.
#pragma once

#include <mutex>

#include "append.h"
#include "cltape/records.h"
#include "destination.h"
#include "journal.h"

namespace cltape::trace {

// Safe to use from many threads. Its methods throw FileError; once it is closed, they do nothing.
class TraceFile {
 public:
  // Joins or replaces the file as TraceWriter's constructor says, and reserves the journal of stream 0.
  TraceFile(const std::string& path, uint64_t run, const TraceHeader& header, const ProcessInfo& process,
            Journal& first_journal);

  const Destination& destination() const { return destination_; }
  uint32_t process() const { return process_; }

  void Add(const Block& block);
  Journal AddJournal(uint32_t stream);
  void NoteFailure(int error) noexcept;
  void Close();

 private:
  void Enter(Append& append, const File& file, const ProcessInfo& process, Journal& first_journal);
  template <typename Change>
  void Commit(Change change);

  const Destination destination_;
  uint32_t process_ = 0;

  std::mutex mutex_;
  File file_;
  Presence presence_;
  bool closed_ = false;
};

}  // namespace cltape::trace
