// Holds a run to the orders and waits of its recording, whichever calls it uses for them.
#pragma once

#include <deque>

#include "recorder/match/recorded_process.h"

namespace cltape {

// Each text goes on from the name of a call, and is empty if nothing lacks.
class RunOrder {
 public:
  // What keeps a step, which has the keys of `recorded`, from standing for that.
  std::string Lack(const Step& step, const RecordedCall& recorded, uint64_t thread) const;

  // The same for a query about an event, and the recorded one that answers it.
  static std::string LackOfQuery(const Step& step, const RecordedCall& answer, uint64_t thread);

  // For a step that has ended. `recorded` is null for a marker that has no counterpart.
  void Add(const CallRecord& call, const Step& step, const RecordedCall* recorded, uint64_t thread);

  // For a run that turns out to be another recorded process.
  static void Rebind(const CommandPtr& command, const RecordedCall& recorded);

  // Model::Learn(), for every call, and what that call lacks.
  struct Learned {
    std::vector<CommandPtr> commands;
    std::string lack;
  };
  Learned Learn(const CallRecord& call, const Step& step, uint64_t thread, RecordedProcess& process);

  bool idle();  // All its commands are known to have ended.

  // The first recorded command that only the recording has waited for, or 0. The trace must have been read to its end.
  uint64_t FirstUnawaited();

 private:
  std::map<uint32_t, Conflicts> outside_;  // By recorded threads.
  std::deque<CommandPtr> unfinished_;
  size_t size_to_purge_ = 0;

  // Its result arrived at a clFinish, and the recording has one more before other work. If the run makes no other, it
  // may have left out the wait that came before the host's use.
  CompletionPtr in_doubt_;
};

}  // namespace cltape
