// One process's replay: matches each call, serves it, and stops at the first mismatch.
#pragma once

#include <exception>
#include <set>

#include "cltape/replayer.h"
#include "model/places/call_place.h"
#include "model/state/stale_handles.h"
#include "recorder/match/explanation.h"
#include "recorder/match/queries/lookup.h"
#include "recorder/replay/break_point.h"
#include "recorder/replay/callback_player.h"
#include "recorder/replay/data_player.h"
#include "recorder/replay/host/cache_player.h"
#include "recorder/replay/progress_file.h"
#include "recorder/replay/recorded_outcome.h"

namespace cltape {

// Throws FileError or IncompleteTraceError if calls can't be compared with this trace.
std::shared_ptr<const TraceReader> OpenForMatching(const std::string& path);

// Says that the program ended without a recorded call.
Explanation ExplainLeftOut(const RecordedCall& owed);

// Says so if the recorded program waited for a command, and the replayed one never did.
std::optional<Explanation> ExplainUnawaited(const std::shared_ptr<const TraceReader>& trace, const Progress& progress,
                                            const IgnoreRules& rules);

class Replay {
 public:
  // The trace must have a process.
  Replay(std::shared_ptr<const TraceReader> trace, ReplayOptions options);

  void Handle(Call& call);
  void Settle();
  void Verify();
  uint64_t unchecked_bytes();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;

  RecordedProcess& OpenProcess(uint32_t process);
  bool TryOtherProcesses(const std::function<bool()>& accept);

  void Play(Call& call, Lock& lock);
  bool TryOrdered(Call& call, CallRecord& record, bool last_try, Lock& lock);
  bool TryLookup(Call& call, CallRecord& record, bool last_try, Lock& lock);
  void Apply(Call& call, CallRecord& record, Step& step, LiveInputs& inputs, const Match& match, Lock& lock);
  void ServeWait(Call& call, CallRecord& record, Step& step, Lock& lock);
  void AwaitUserEvents(const CallRecord& record, const Step& step, const RecordedPtr& recorded, Lock& lock);
  void Pass(const RecordedCall& recorded, Lock& lock);
  bool TryKnownAnswer(Call& call, CallRecord& record, Step& step, Lock& lock);
  bool TryCache(Call& call, CallRecord& record, Step& step, const Attempt& attempt, const Match& match, Lock& lock);
  void CompareLate(const RecordedCall& recorded, uint32_t slot, InputSource& inputs, bool again);
  void NoteLimit(const std::string& cause);
  void Ended(const CallRecord& record, Step& step, Lock& lock);
  void NeverReturn(const RecordedCall& recorded, Lock& lock);
  std::vector<CommandPtr> Learn(const CallRecord& record, const Step& step);
  void Completed(const std::vector<CommandPtr>& commands, bool unrecorded = false);
  void LimitPolling(const CallRecord& record, std::string_view why);

  // Whether another thread could yet make the call that this one waits for.
  bool OthersMayHelp() const;
  // False if nothing was matched for the stall time. Throws if the replay fails meanwhile.
  bool WaitForProgress(Lock& lock, Clock::duration at_least = {});
  void Break(const CallRecord& record) const;
  void NoteProgress();
  void CountUnchecked(uint64_t bytes);

  [[noreturn]] void Throw(Explanation explanation) const;
  void Fail();

  std::shared_ptr<const TraceReader> trace_;
  ReplayOptions options_;
  IgnoreRules rules_;
  BreakPoint break_point_;
  ProgressFile progress_;
  std::vector<uint32_t> candidates_;
  std::vector<std::unique_ptr<RecordedProcess>> processes_;
  BinaryOrigins binaries_;

  std::mutex mutex_;
  std::condition_variable progressed_;
  uint64_t matches_ = 0;
  uint64_t calls_ = 0;
  uint64_t first_thread_ = 0;
  bool many_threads_ = false;
  std::optional<Clock::time_point> polling_since_;
  std::exception_ptr failure_;
  std::set<std::string> warned_;
  CallPlaces places_;  // By the numbers of the recorded calls.

  Model model_;
  const StaleAtEnd stale_at_end_{model_.objects(), "a replayer"};
  Matcher matcher_;
  Explainer explainer_;
  Lookup lookup_;
  CachePlayer cache_{model_, matcher_};
  DataPlayer data_;
  CallbackPlayer callbacks_;  // Last, so that its threads end first.
};

}  // namespace cltape
