// Writes one process's part of a trace. A record is on file when its Write returns, whatever happens
// to the process afterwards.
//
//   TraceWriter writer("t.cltape", NewRunId(), {.program = "saxpy"}, {.program = "saxpy"});
//   writer.WriteEntry(call);
//   writer.WriteResult(call);
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cltape/error.h"
#include "cltape/records.h"

namespace cltape {

namespace trace {
class Stream;
}

// Tells the processes of one recording from those of the next. Never 0.
uint64_t NewRunId();

inline constexpr uint64_t kSmallestMaxSize = uint64_t{8} << 10;

// Safe to use from many threads; each has its own stream. In a child of fork(), the parent's writer
// does nothing; the child makes its own. No Write throws, or changes errno: after the first failure they do
// nothing, and the trace is whole up to there.
class TraceWriter {
 public:
  using FailureHandler = std::function<void(const std::string& message)>;

  // Joins the trace at `path` if it belongs to `run`, and replaces it otherwise. Run 0 joins any trace. A file that is
  // no trace is refused, unless it is empty. `header` is used if the trace is new.
  // `on_failure` is called at most once. Throws FileError, and Error for a `max_size` below kSmallestMaxSize.
  //
  // At `max_size` bytes the writer stops, with a warning, and marks the trace as cut short. That is no failure to
  // report or throw. With `header.no_data`, it leaves out what trace/format/no_data.h says, under the user's key,
  // and stores no chunk.
  TraceWriter(const std::string& path, uint64_t run, const TraceHeader& header, const ProcessInfo& process,
              FailureHandler on_failure = {}, uint64_t max_size = UINT64_MAX);
  ~TraceWriter();
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;

  // Call numbers must rise in each thread. A result belongs to this thread's latest open entry.
  void WriteEntry(const TracedCall& call);
  void WriteResult(const TracedCall& call);
  // Any other record, or both halves of a call.
  void Write(Record::Body body);
  void Write(const DeviceInfo& device);  // Unless it is there already.

  // A thread can put calls on file without using anything that threads share: in the *backlog* of its stream, where
  // they have no numbers yet. Such calls don't nest, and have no times, and their results only a status. If the process
  // dies, they count as its last ones. The caller sees to it that one thread at a time uses a backlog, that it is
  // numbered before its thread writes any other record, and that nothing is added to it from Close() on.
  trace::Stream* OwnStream() const;  // Null unless this thread's last record was for this writer.
  bool AddEntryToBacklog(trace::Stream& stream, const TracedCall& call);  // False if there is no room.
  void AddResultToBacklog(trace::Stream& stream, const TracedCall& call);
  void NumberBacklog(trace::Stream& stream, uint64_t first_call);  // It must not be empty.
  void MakeRoom(trace::Stream& stream);                            // On its own thread, with an empty backlog.

  // Stores a chunk, unless it is there already. It must come before the record that names it.
  void StoreChunk(const Digest& digest, std::string_view bytes);

  // Whether it has stopped, also at `max_size`.
  bool failed() const;

  // Lets go of the file, and takes back the threads' room if no other writer is left. Later writes do
  // nothing. Throws FileError if a write has failed. The destructor does the same, but doesn't throw.
  void Close();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Whether the file at `path` is a trace of this run: whether any of its processes has called OpenCL.
bool BelongsToRun(const std::string& path, uint64_t run);

// Whether a writer of this trace has stopped at its `max_size`. Throws FileError.
bool ReachedMaxSize(const std::string& path);

// Throws FileError unless a trace could be written at `path`, and would replace nothing but a trace. Changes nothing.
void CheckWritable(const std::string& path);

// Writes a trace with no processes. Throws FileError.
void CreateTrace(const std::string& path, uint64_t run, const TraceHeader& header);

// Notes how the program ended, in place of any earlier ending, and takes back the room that the threads
// reserved unless a process is still writing. Throws FileError, also if any writer of this trace failed.
void FinishTrace(const std::string& path, const Ending& ending);

}  // namespace cltape
