// Finds out, call by call, what was ordered and waited for in a recorded process.
#pragma once

#include <deque>
#include <map>

#include "model/effects/effects.h"
#include "recorder/match/recorded_call.h"

namespace cltape {

class RecordedOrder {
 public:
  // A trace that began in format 1.0 doesn't say whether the source of a pending write was left alone.
  explicit RecordedOrder(bool knows_sources) : knows_sources_(knows_sources) {}

  // Before the step ends, and after. `recorded` has its uses, and is known to be spare or not.
  void Describe(RecordedCall& recorded, const Step& step, const Effects& effects);
  void Add(RecordedCall& recorded, const Step& step);

  // Model::Learn(), for every call.
  void Learn(const CallRecord& call, const Step& step, uint32_t thread);

  // The commands that show on the host, in the order in which this thread waited for them.
  std::deque<CompletionPtr>& AwaitedBy(uint32_t thread) { return threads_[thread].awaited; }

  // The latest call of this thread that a program must make; 0 if there is none yet.
  uint64_t LastOwedBy(uint32_t thread) { return threads_[thread].last_owed; }

 private:
  struct Thread {
    uint64_t last_owed = 0;
    uint64_t last_opaque = 0;
    uint64_t last_outside = 0;
    Conflicts outside;
    std::deque<CompletionPtr> awaited;
    std::deque<CommandPtr> showing;  // The latest such commands.
  };

  bool knows_sources_;
  std::map<uint32_t, Thread> threads_;
  Conflicts on_host_;
};

}  // namespace cltape
