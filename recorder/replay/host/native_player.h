// Runs native kernels, one after another on other threads, on the bytes that their memory objects held in the
// recording.
#pragma once

#include <future>

#include "recorder/data/native_arguments.h"
#include "recorder/match/explanation.h"

namespace cltape {

class NativePlayer {
 public:
  // For a command that may run. Does nothing if it never ran in the recording.
  void Start(const NativeArguments& arguments, const RecordedPtr& recorded, Command& command);

  // Waits for the function, if the command has one. Says so if it left other bytes than in the recording.
  static std::optional<Explanation> Finish(Command& command);

  // The same for all that have not been finished.
  std::optional<Explanation> FinishAll();

 private:
  struct Run;
  static std::optional<Explanation> Finish(Run& run);

  std::deque<std::shared_ptr<Run>> runs_;
};

}  // namespace cltape
