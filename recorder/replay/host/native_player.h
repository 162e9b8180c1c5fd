// Runs native kernels, one after another on other threads, on the bytes that their memory objects held in the
// recording.
#pragma once

#include <future>
#include <mutex>

#include "recorder/data/native_arguments.h"
#include "recorder/match/explanation.h"

namespace cltape {

// Its methods are called with the replay's mutex held, and let go of it while they wait: a function may call OpenCL.
class NativePlayer {
 public:
  explicit NativePlayer(std::mutex& mutex) : mutex_(mutex) {}

  // For a command that may run. Does nothing if it never ran in the recording.
  void Start(const NativeArguments& arguments, const RecordedPtr& recorded, const CommandPtr& command);

  // Gives the functions that a command follows a moment to end, as the recorder did.
  void AwaitEarlier(const Step& step);

  // Waits for the function, if the command has one. Says so if it left other bytes than in the recording.
  std::optional<Explanation> Finish(Command& command);

  // The same for all that have not been finished.
  std::optional<Explanation> FinishAll();

  bool idle() const { return runs_.empty(); }

 private:
  struct Run;
  std::optional<Explanation> Finish(const std::shared_ptr<Run>& run);

  std::mutex& mutex_;
  std::deque<std::shared_ptr<Run>> runs_;
};

}  // namespace cltape
