#include "cltape/trace_reader.h"

#include <algorithm>
#include <unordered_set>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "base/text/work_done.h"
#include "trace/read/merge.h"

namespace cltape {
namespace {

using State = Integrity::State;
using trace::Merge;

constexpr size_t kRunningCallsShown = 4;

Integrity Interrupted(const std::string& cause) { return {State::kInterrupted, "cut short: " + cause}; }

}  // namespace

class TraceReader::Impl {
 public:
  explicit Impl(const std::string& path)
      : file(path, FileAccess::kRead, path), index(trace::BuildIndex(file)), integrity(Judge()) {}

  Integrity Check(TraceCounts& counts) const {
    Integrity found = integrity;
    const auto attempt = [&](auto work) {
      try {
        work();
      } catch (const trace::Damage& damage) {
        if (found.state != State::kDamaged || damage.integrity().offset < found.offset) found = damage.integrity();
      }
    };
    counts = {.file_bytes = index.file_size, .processes = index.processes.size()};
    for (size_t i = 0; i < index.chunks.all().size(); ++i) {
      if (index.chunks.IsRepeat(i)) continue;
      ++counts.chunks;
      counts.chunk_bytes += index.chunks.all()[i].raw_size;
    }
    for (const auto& [digest, bytes] : index.journal_chunks) {
      ++counts.chunks;
      counts.chunk_bytes += bytes.size();
    }
    std::vector<std::string> running;
    for (size_t i = 0; i < index.processes.size(); ++i) attempt([&] { CheckRecords(i, counts, running); });
    attempt([&] { CheckPayloads(); });
    if (found.state == State::kInterrupted && index.file_header.error() == 0 && !running.empty()) {
      found.reason += ", during " + Join(running, ", ");
    }
    return found;
  }

  // Returns its size.
  uint64_t RequireChunk(const Digest& digest) const {
    if (const std::optional<uint64_t> size = index.ChunkSize(digest)) return *size;
    if (index.header.no_data) {
      throw FileError(Format("{} was recorded with --no-data, and holds only the hashes of its data", file.name()));
    }
    const std::string cause = index.container.state == State::kComplete ? "damaged" : index.container.reason;
    throw IncompleteTraceError(Format("{} is {}, and lacks the chunk {}", file.name(), cause, ToString(digest)));
  }

  const File file;
  const trace::Index index;
  const Integrity integrity;

 private:
  Integrity Judge() const {
    if (index.container.state != State::kComplete) return index.container;
    if (index.file_header.error() == trace::kSizeLimitReached) return Interrupted("the recording reached --max-size");
    if (const int error = index.file_header.error(); error != 0) {
      return Interrupted(Format("a write failed ({})", ErrorText(error)));
    }
    if (index.ending && index.ending->signal != 0) {
      return Interrupted("killed by " + SignalText(index.ending->signal));
    }
    try {
      for (size_t i = 0; i < index.processes.size(); ++i) {
        if (index.process_indexes[i].exited) continue;
        if (i >= index.ended_processes) return Interrupted(Name(i) + " was killed, or is still running");
        if (EndsInsideCall(index.process_indexes[i])) return Interrupted(Name(i) + " ended without exit()");
      }
    } catch (const trace::Damage& damage) {
      return damage.integrity();
    }
    return {};
  }

  bool EndsInsideCall(const trace::ProcessIndex& process) const {
    return std::ranges::any_of(process.streams, [&](const auto& numbered) {
      trace::Cursor cursor(file, numbered.second);
      while (cursor.Advance()) continue;
      return cursor.inside_call();
    });
  }

  std::string Name(size_t process) const {
    if (index.processes.size() == 1) return "the program";
    return Format("process {} {}", process + 1, Quote(index.processes[process].program, 80));
  }

  void CheckRecords(size_t process, TraceCounts& counts, std::vector<std::string>& running) const {
    const bool killed = !index.process_indexes[process].exited || (index.ending && index.ending->signal != 0);
    std::unordered_set<uint32_t> threads;
    Merge merge(file, index, process, Merge::MissingChunks::kRefuse);
    while (const std::optional<Record> record = merge.Next()) {
      ++counts.records;
      if (threads.insert(record->thread).second) ++counts.threads;
      const auto* call = std::get_if<TracedCall>(&record->body);
      if (call == nullptr) continue;
      ++counts.calls;
      if (call->returned) continue;
      ++counts.unfinished_calls;
      if (!killed || running.size() == kRunningCallsShown) continue;
      const std::string owner = index.processes.size() == 1 ? "" : Format(" of process {}", process + 1);
      running.push_back(Format("call {} ({}){}", call->number, call->info().name, owner));
    }
  }

  void CheckPayloads() const {
    for (const trace::PlacedBlock& block : index.AllBlocks(file)) {
      WorkDone::Note(block.offset, index.file_size);
      const trace::BlockKind kind = block.header.kind;
      if (kind == trace::BlockKind::kChunk) {
        trace::ChunkPlace::Of(block).Read(file);
      } else if (kind != trace::BlockKind::kRecords && !IsJournal(kind)) {
        ReadStored(file, block);
      }
    }
  }
};

class RecordStream::Impl : public Merge {
 public:
  using Merge::Merge;
};

RecordStream::RecordStream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RecordStream::RecordStream(RecordStream&&) noexcept = default;
RecordStream& RecordStream::operator=(RecordStream&&) noexcept = default;
RecordStream::~RecordStream() = default;

std::optional<Record> RecordStream::Next() { return impl_->Next(); }

TraceReader::TraceReader(const std::string& path) : impl_(std::make_unique<Impl>(path)) {}
TraceReader::~TraceReader() = default;

const std::string& TraceReader::path() const { return impl_->file.name(); }
const TraceHeader& TraceReader::header() const { return impl_->index.header; }
const std::vector<ProcessInfo>& TraceReader::processes() const { return impl_->index.processes; }
const std::vector<DeviceInfo>& TraceReader::devices() const { return impl_->index.devices; }
const std::optional<Ending>& TraceReader::ending() const { return impl_->index.ending; }
const Integrity& TraceReader::integrity() const { return impl_->integrity; }

std::string TraceReader::format_version() const {
  return Format("{}.{}", impl_->index.file_header.major, impl_->index.file_header.minor);
}

Integrity TraceReader::Check(TraceCounts* counts) const {
  TraceCounts unwanted;
  return impl_->Check(counts != nullptr ? *counts : unwanted);
}

RecordStream TraceReader::Records(size_t process) const {
  if (process >= processes().size()) throw Error(Format("{} has no process {}", path(), process + 1));
  return RecordStream(
      std::make_unique<RecordStream::Impl>(impl_->file, impl_->index, process, Merge::MissingChunks::kAllow));
}

bool TraceReader::HasChunk(const Digest& digest) const { return impl_->index.ChunkSize(digest).has_value(); }

std::string TraceReader::ReadChunk(const Digest& digest) const {
  if (const trace::ChunkPlace* chunk = impl_->index.chunks.Find(digest)) return chunk->Read(impl_->file);
  impl_->RequireChunk(digest);
  return impl_->index.journal_chunks.at(digest);
}

std::string TraceReader::Read(const Data& data) const {
  uint64_t size = data.bytes.size();
  for (const Digest& digest : data.chunks) size += impl_->RequireChunk(digest);
  if (size != data.size) {
    throw IncompleteTraceError(
        Format("{} holds {} of data that should have {}", path(), ByteSize(size), ByteSize(data.size)));
  }
  if (data.chunks.size() == 1) return ReadChunk(data.chunks[0]);
  std::string bytes = data.bytes;
  bytes.reserve(size);
  for (const Digest& digest : data.chunks) bytes += ReadChunk(digest);
  return bytes;
}

}  // namespace cltape
