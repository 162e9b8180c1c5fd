// Reads a trace as a stream.
//
//   TraceReader trace("t.cltape");
//   RecordStream records = trace.Records(0);
//   while (std::optional<Record> record = records.Next()) ...
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cltape/error.h"
#include "cltape/records.h"

namespace cltape {

struct Integrity {
  enum class State : uint8_t {
    kComplete,
    kInterrupted,  // The file is whole, but a process was killed or a write failed.
    kTruncated,    // The end of the file is missing.
    kDamaged,
  };
  State state = State::kComplete;
  std::string reason;              // "cut short: killed by signal 9 (Killed)"; empty if complete.
  std::optional<uint64_t> offset;  // Where in the file the intact part ends.
};

// What the intact part of a trace holds.
struct TraceCounts {
  uint64_t file_bytes = 0;
  uint64_t processes = 0;
  uint64_t threads = 0;
  uint64_t records = 0;  // A call counts as one.
  uint64_t calls = 0;
  uint64_t unfinished_calls = 0;
  uint64_t chunks = 0;
  uint64_t chunk_bytes = 0;  // Before compression.
};

// The records of one process, merged from its threads in the order of their ticks. It ends where the
// intact part of the trace ends. A call has as many arguments as its function has parameters, and its
// outputs are as many or none.
class RecordStream {
 public:
  RecordStream(RecordStream&&) noexcept;
  RecordStream& operator=(RecordStream&&) noexcept;
  ~RecordStream();

  // Throws IncompleteTraceError at a record that makes no sense.
  std::optional<Record> Next();

 private:
  friend class TraceReader;
  class Impl;
  explicit RecordStream(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// Its const methods are safe to use from many threads. It must outlive its streams.
class TraceReader {
 public:
  // Throws FileError if the file is missing, empty, not a trace, or of a newer major version. A trace
  // that is cut short or damaged opens, as far as it is intact: see integrity().
  explicit TraceReader(const std::string& path);
  ~TraceReader();
  TraceReader(const TraceReader&) = delete;
  TraceReader& operator=(const TraceReader&) = delete;

  const std::string& path() const;
  std::string format_version() const;  // "1.1"
  const TraceHeader& header() const;
  const std::vector<ProcessInfo>& processes() const;  // In the order of their first calls.
  const std::vector<DeviceInfo>& devices() const;
  const std::optional<Ending>& ending() const;

  // What opening showed. Chunks are checked as they are read, or all at once by Check().
  const Integrity& integrity() const;

  // Reads every record and every chunk.
  Integrity Check(TraceCounts* counts = nullptr) const;

  RecordStream Records(size_t process) const;

  // These throw IncompleteTraceError if a chunk is missing or damaged, and FileError for a trace without data.
  bool HasChunk(const Digest& digest) const;
  std::string ReadChunk(const Digest& digest) const;
  std::string Read(const Data& data) const;

 private:
  friend class RecordStream;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
