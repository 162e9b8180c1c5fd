// Records clSetKernelArg, which is most of what programs call, without the recording's lock.
//
// Such a call moves no data and makes no object, so nothing need understand it at once. Each thread writes those for
// one kernel to the backlog of its own stream, where they are on file. They get their numbers, and the model gets the
// last value of each argument, when any thread takes the lock. Until then the model can't change, so the logs may read
// it.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "cltape/call.h"
#include "model/state/model.h"
#include "recorder/record/threads/recording_mutex.h"
#include "trace/write/trace_writer.h"

namespace cltape {

class ArgumentLogs {
 public:
  // The lock guards `model` and `last_call`. `layer` is the recording's name in CallNotes.
  ArgumentLogs(RecordingMutex& mutex, Model& model, uint64_t& last_call, TraceWriter& writer, const void* layer);
  ~ArgumentLogs();

  // Passes a clSetKernelArg on, and records it. False, with nothing done, if it needs the lock.
  bool Record(Call& call, Backend& driver);

  // With the lock held: no log takes a call from now on.
  void Close() { closed_ = true; }

 private:
  struct Log;

  Log* OwnLog();
  bool Enter(Log& log, const Call& call);
  bool Open(Log& log, const void* kernel);
  void Leave(Log& log);
  void CatchUp(Log& log);
  void CatchUpWithAll();

  RecordingMutex& mutex_;
  Model& model_;
  uint64_t& last_call_;
  TraceWriter& writer_;
  const void* const layer_;
  const uint64_t serial_;

  std::map<const trace::Stream*, std::unique_ptr<Log>> logs_;
  std::vector<Log*> listed_;  // Those that may be open.
  bool closed_ = false;
};

}  // namespace cltape
