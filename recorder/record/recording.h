// One process's recording: passes each call on, and writes what the program gave and got.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/os/driver_output.h"
#include "cltape/callback.h"
#include "cltape/recorder.h"
#include "model/decode/decode.h"
#include "recorder/record/data_recorder.h"
#include "recorder/record/host/native_recorder.h"
#include "recorder/record/notes.h"
#include "recorder/record/programs/binary_origins.h"
#include "recorder/record/threads/argument_logs.h"

namespace cltape {

class CodeCall;
class DeviceTimer;
class LateStart;
class Snapshotter;

// Callbacks keep it alive, as they can come after the recorder has gone.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  // Throws FileError.
  Recording(Backend& driver, const std::string& path, uint64_t run, const RecordOptions& options);
  ~Recording();

  void Handle(Call& call);

  void NoteExit(int status);

  // Throws FileError if a write has failed.
  void Close();

 private:
  struct Registration;

  void HandleWithLock(Call& call, std::chrono::nanoseconds absence);
  Backend& Beneath(const Call& call) const;
  void InvokeWithCallback(Call& call, const std::shared_ptr<Registration>& registration);
  void Notify(Registration& registration, const Notification& note);
  void AskDriver(const Call& call, TracedCall& record, const Step& step, CodeCall& code, const ChunkSink& keep);
  void DescribeResults(TracedCall& record, RecordingLock& lock);
  void ListenToDriver();
  void StartIfDue(const Call& call, RecordingLock& lock);

  Backend& driver_;
  Backend* top_ = nullptr;  // The driver, under the layers below.
  std::unique_ptr<Backend> suffix_;
  std::unique_ptr<Backend> filter_;
  std::unique_ptr<DeviceTimer> timer_;
  RecordOptions options_;
  BinaryOrigins binaries_;
  TraceWriter writer_;
  std::atomic<bool> closed_ = false;

  RecordingMutex mutex_;
  Model model_;
  DataRecorder data_;
  std::unique_ptr<Snapshotter> snapshots_;
  std::unique_ptr<LateStart> late_start_;
  uint64_t last_call_ = 0;
  std::atomic<uint64_t> first_call_;  // Earlier ones are followed, and not written.
  ArgumentLogs arguments_{mutex_, model_, last_call_, writer_, this};

  Notes notes_;
  NativeRecorder natives_{mutex_, writer_, data_};
  std::optional<DriverOutput> output_;  // From the first launch on.
  uint64_t last_work_ = 0;              // The latest call that CanPrint().
};

}  // namespace cltape
