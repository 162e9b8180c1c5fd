#include "trace/file/trace_file.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "base/text/text.h"
#include "trace/file/index.h"
#include "trace/format/encode.h"
#include "trace/format/no_data.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace trace {
namespace {

bool Joins(const Identity& identity, uint64_t run) {
  if (identity.kind == Identity::Kind::kTrace) return run == 0 || identity.header.run == run;
  if (run == 0 && identity.kind != Identity::Kind::kEmpty) throw FileError(identity.problem);
  return false;
}

// To wake a thread can take as long as an append, and the file would stand idle for that time after each.
std::unique_lock<std::mutex> LockAwake(std::mutex& mutex) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kLongestAwake(2);
  for (const Clock::time_point start = Clock::now(); !mutex.try_lock(); std::this_thread::yield()) {
    if (Clock::now() - start > kLongestAwake) return std::unique_lock(mutex);
  }
  return {mutex, std::adopt_lock};
}

}  // namespace

TraceFile::TraceFile(const std::string& path, uint64_t run, const TraceHeader& header, const ProcessInfo& process,
                     uint64_t max_size, Journal& first_journal)
    : destination_(path), max_size_(max_size) {
  Claim claim(destination_, Claim::IfMissing::kCreate);
  if (Joins(Identify(claim.file()), run)) {
    // The processes of one launcher agree. Others must not put data into a trace that says that it has none.
    if (run == 0) RequireSameHiding(ReadHeader(claim.file()), header, path);
    try {
      Append append(claim.file());
      Enter(append, claim.file(), process, first_journal);
      presence_ = Presence(destination_.path, path);
    } catch (const SizeLimitReached&) {
      WriteFailure(claim.file(), kSizeLimitReached);
      closed_ = full_from_start_ = true;
      return;
    } catch (const SystemError& error) {
      WriteFailure(claim.file(), error.code());  // The trace lacks a process, and must not pass for complete.
      throw;
    }
    file_ = claim.TakeFile();
  } else {
    Replacement replacement(claim);
    Append append(replacement.file(), {.run = run != 0 ? run : NewRunId()});
    append.Add(MakeBlock(BlockKind::kHeader, {}, Encode(header)));
    Enter(append, replacement.file(), process, first_journal);
    presence_ = Presence(replacement.path(), path);
    file_ = replacement.Install();
  }
}

void TraceFile::Enter(Append& append, const File& file, const ProcessInfo& process, Journal& first_journal) {
  process_ = append.AddProcess(Encode(process));
  first_journal = ReserveJournal(append, file, 0);
  append.Commit();
}

// Under a small --max-size, the journals must leave room for the records.
Journal TraceFile::ReserveJournal(Append& append, const File& file, uint32_t stream) const {
  const size_t size = std::min<uint64_t>(kJournalSize, max_size_ / 16);
  RequireRoom(append, size);
  return Journal::Reserve(append, file, BlockKind::kJournal, {process_, stream}, size);
}

void TraceFile::RequireRoom(const Append& append, uint64_t size) const {
  constexpr uint64_t kRoomForEnding = 128;
  if (append.header().length + sizeof(BlockHeader) + size + kRoomForEnding > max_size_) throw SizeLimitReached();
}

template <typename Change>
void TraceFile::Commit(Change change) {
  const std::unique_lock guard = LockAwake(mutex_);
  if (closed_) return;
  for (bool lost = !file_.IsOpen();; lost = true) {
    if (lost) file_.Reopen(destination_.path);
    try {
      const FileLock lock(file_);
      Append append(file_);
      change(append);
      return append.Commit();
    } catch (const SystemError& error) {
      // Another thread of the program can close the descriptor at any moment.
      if (lost || error.code() != EBADF) throw;
    }
  }
}

void TraceFile::Add(const Block& block) {
  Commit([&](Append& append) {
    RequireRoom(append, block.payload.size());
    append.Add(block);
  });
}

void TraceFile::AddAll(std::string_view blocks) {
  Commit([&](Append& append) {
    RequireRoom(append, blocks.size());
    append.AddAll(blocks);
  });
}

Journal TraceFile::AddJournal(uint32_t stream) {
  Journal journal;
  Commit([&](Append& append) { journal = ReserveJournal(append, file_, stream); });
  return journal;
}

Journal TraceFile::AddChunkJournal(size_t size) {
  Journal journal;
  Commit([&](Append& append) {
    RequireRoom(append, size);
    journal = Journal::Reserve(append, file_, BlockKind::kChunkJournal, {process_}, size);
  });
  return journal;
}

void TraceFile::NoteFailure(int error) noexcept {
  const std::lock_guard guard(mutex_);
  if (closed_) return;
  if (!file_.IsOpen()) return presence_.StoreFailure(error);
  try {
    const ProcessLock uncancelled;
    WriteFailure(file_, error);
  } catch (const SystemError& second) {
    // Where even overwriting needs room that the disk lacks, a store to the mapping would be SIGBUS.
    if (second.code() == EFBIG || second.code() == EBADF) presence_.StoreFailure(error);
  }
}

void TraceFile::Close() {
  const std::lock_guard guard(mutex_);
  closed_ = true;
  presence_ = {};
  file_ = {};
}

}  // namespace trace

bool BelongsToRun(const std::string& path, uint64_t run) {
  try {
    const trace::Identity identity = trace::Identify(File(path, FileAccess::kRead, path));
    return identity.kind == trace::Identity::Kind::kTrace && identity.header.run == run;
  } catch (const SystemError&) {
    return false;
  }
}

}  // namespace cltape
