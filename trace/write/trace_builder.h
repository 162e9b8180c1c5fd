// Makes a whole trace from records, of any processes and threads. For tools; a running program uses TraceWriter.
//
//   TraceBuilder out("part.cltape", trace.header());
//   out.BeginProcess(trace.processes()[0]);
//   out.CopyData(trace, record);
//   out.Add(record);
//   out.Finish(Ending{});
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/draft_file.h"
#include "cltape/records.h"
#include "cltape/trace_reader.h"

namespace cltape {

// For one thread. A file at the path stays as it is until Finish(). All methods throw FileError if the file can't be
// written or is no trace, and Error for a record that a reader would refuse.
class TraceBuilder {
 public:
  // `run` is 0 for a new run. `limit` is for a trace that is made from another file.
  TraceBuilder(const std::string& path, const TraceHeader& header, uint64_t run = 0, const Readers& limit = {});
  ~TraceBuilder();
  TraceBuilder(const TraceBuilder&) = delete;
  TraceBuilder& operator=(const TraceBuilder&) = delete;

  // Records belong to the process that was begun last.
  void BeginProcess(const ProcessInfo& process);
  void Add(const DeviceInfo& device);

  // Records stand in the order in which they are added, and get new ticks; call numbers are kept, and thread 0 is
  // thread 1. A call returns just before the first record whose tick is above its result_tick. So calls from a reader
  // overlap as they did, and one whose result_tick is 0 returns at once.
  void Add(const Record& record);

  // The halves of a call, for a caller that places them itself. A result belongs to the thread's latest open entry.
  void AddEntry(uint32_t thread, const TracedCall& call);
  void AddResult(uint32_t thread, const TracedCall& call);

  // These store the data that a record is about to name. A trace with no_data keeps no chunks.
  Data Store(std::string_view bytes);
  Digest StoreChunk(std::string_view bytes);  // At most kChunkSize.
  void CopyData(const TraceReader& from, const Data& data);
  void CopyData(const TraceReader& from, const Record& record);

  // Without an ending, a process that has no Exit record counts as cut short.
  void Finish(const std::optional<Ending>& ending);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
