// Stores what a native kernel's memory objects hold before its function and after, for a replay to run it on.
#pragma once

#include <condition_variable>
#include <list>

#include "cltape/call.h"
#include "recorder/record/data_recorder.h"
#include "recorder/record/threads/recording_mutex.h"

namespace cltape {

// Its methods are called with the recording's lock held, but for Pass().
class NativeRecorder {
 public:
  NativeRecorder(RecordingMutex& mutex, TraceWriter& writer, DataRecorder& data)
      : mutex_(mutex), writer_(writer), data_(data) {}

  struct Kernel {
    CallRecord entry;
    Step step;
    bool ended = false;
  };
  using KernelPtr = std::shared_ptr<Kernel>;

  // Passes on a clEnqueueNativeKernel. The function is run through `run`. `owner` keeps this alive until then.
  using Run = void (*)(const std::function<void()>& function);
  void Pass(Backend& driver, Call& call, const KernelPtr& kernel, std::shared_ptr<void> owner, Run run);

  // Once the driver has accepted that, and the step has ended.
  void Enqueued(TracedCall& call, const Step& step, const KernelPtr& kernel);

  // Gives the functions that a command follows a moment to end, since they may fill its source. Lets go of the lock
  // meanwhile.
  void AwaitEarlier(Backend& driver, const Step& step, RecordingLock& lock);

 private:
  void Around(Kernel& kernel, const std::vector<char*>& memory, const std::function<void()>& function);

  RecordingMutex& mutex_;
  TraceWriter& writer_;
  DataRecorder& data_;
  std::condition_variable_any ended_;
  std::list<std::pair<CommandPtr, KernelPtr>> pending_;
};

}  // namespace cltape
