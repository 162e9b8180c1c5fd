// One recorded process, read only as far ahead as matching needs.
#pragma once

#include <list>
#include <map>
#include <set>

#include "cltape/trace_reader.h"
#include "model/effects/effects.h"
#include "recorder/match/ignore_rules.h"
#include "recorder/match/order/recorded_order.h"
#include "recorder/match/overwrites.h"
#include "recorder/match/programs/cached_programs.h"
#include "recorder/match/queries/answers.h"
#include "recorder/match/queries/described_devices.h"
#include "trace/format/hash_key.h"

namespace cltape {

class RecordedProcess {
 public:
  // How many recorded calls a call may come before, and how far a mere preference is looked for.
  static constexpr size_t kWindow = 100'000;
  static constexpr size_t kGlance = 2048;

  // For a program, or for a comparison with another trace: by bytes, or by hashes if either has no data.
  enum class Reading : uint8_t { kReplay, kBytes, kHashes };

  RecordedProcess(std::shared_ptr<const TraceReader> trace, uint32_t index, const IgnoreRules& rules,
                  Reading reading = Reading::kReplay, const std::optional<HashKey>& key = {});
  RecordedProcess(const RecordedProcess&) = delete;
  RecordedProcess& operator=(const RecordedProcess&) = delete;

  uint32_t index() const { return index_; }  // In TraceReader::processes().
  const IgnoreRules& rules() const { return rules_; }
  const TraceReader& trace() const { return *trace_; }
  const std::shared_ptr<const TraceReader>& shared_trace() const { return trace_; }
  std::shared_ptr<const Chunks> chunks() const { return chunks_; }
  const Answers& answers() const { return answers_; }
  const DescribedDevices& devices() const { return devices_; }
  Overwrites& overwrites() { return overwrites_; }
  RecordedOrder& order() { return order_; }

  // Drops the answers about objects that the recording destroyed long before the run's place in it, unless the run
  // still has them. It must not be called while a Series is in use.
  void ForgetAnswers(const std::function<bool(ObjectName)>& run_has);

  // Lets chunks() give these bytes too.
  Data Keep(std::string_view bytes);

  // What the driver printed during this call, or before the next that CanPrint(). Text that is more than a glance ahead
  // comes with a later call.
  std::vector<Transfer> TakePrinted(uint64_t call);

  // Made on first use.
  const CachedPrograms& cached();

  // Whether the recorded program is known to have left the source of this write alone while that was pending.
  bool KeptSource(uint64_t call);

  // Reads one record. False at the end, and, unless `beyond_window`, when the window is full.
  bool ReadOne(bool beyond_window = false);
  bool ended() const { return ended_; }

  // Reads until `done`, at most `limit` records; returns done().
  template <typename Done>
  bool ReadUntil(Done done, size_t limit = SIZE_MAX) {
    while (!done()) {
      if (limit-- == 0 || !ReadOne()) return false;
    }
    return true;
  }

  // Reads until the call's transfer is no longer pending. Null if it never comes, or is withheld.
  const Transfer* Await(const RecordedCall& call, Purpose purpose, uint32_t slot);

  // The calls that have been read and not yet matched, by number, and those with one key, or one KeyWithUpload().
  // Settings and plain waits are also under KeyInThread().
  const std::map<uint64_t, RecordedPtr>& pending() const { return pending_; }
  const std::list<RecordedPtr>& WithKey(const Digest& key) const;
  bool HasShape(const Digest& shape) const { return shapes_.contains(shape); }

  // Also takes away the spare calls that the program has passed by with it, and returns the waits among those.
  std::vector<RecordedPtr> Consume(const RecordedPtr& call);

  // The same for the waits and flushes that a thread would make next.
  std::vector<RecordedPtr> PassWaits(uint32_t thread);

  // The latest settings with this key that are no longer pending. A program may make them again.
  const std::deque<RecordedPtr>& EarlierSettings(const Digest& key) { return settings_[key]; }

  // The settings with this key that each thread's first pending launch takes, whether or not they are pending.
  std::vector<RecordedPtr> SettingsOfNextLaunches(const Digest& key) const;

  // The last few that were matched, oldest first.
  const std::deque<RecordedPtr>& recent() const { return recent_; }

  // The first pending call that the program must still make, once those before `from` are consumed. Null if there is
  // none, up to the end of the trace.
  RecordedPtr FirstOwed(uint64_t from = 0);

  // How many threads have made ordered calls so far, and the latest call of one.
  size_t threads() const { return last_call_.size(); }
  uint64_t LastCallOf(uint32_t thread) const;
  uint64_t tick() const { return tick_; }

  // How the process ended inside a call that has no result; none if it didn't end there.
  std::optional<int> ExitInside(const RecordedCall& call);

  // Has a call whose inputs differ stand for the next such call of its thread, even if a later one has these inputs.
  void KeepOrder() { keeps_order_ = true; }
  bool keeps_order() const { return keeps_order_; }

  // Has each call that is read from now on passed to `tap`, also those that would go to answers().
  void Tap(std::function<void(const RecordedPtr&)> tap) { tap_ = std::move(tap); }

  // What has been read since the last time: calls whose callbacks fired, and what a replay can't reproduce.
  std::vector<RecordedPtr> TakeFired() { return std::exchange(fired_, {}); }
  std::vector<Note> TakeNotes() { return std::exchange(notes_, {}); }

 private:
  struct Registered {
    RecordedPtr call;
    ObjectPtr subject;
  };

  void ReadCall(TracedCall& call, uint32_t thread);
  void ReadLateData(LateData& late);
  void BeginCallback(const CallbackBegin& begin, uint32_t thread);
  void EndCallback(const CallbackEnd& end);

  bool IsSpare(const RecordedCall& recorded, const Step& step);
  void Remove(const RecordedPtr& call);
  void Identify(RecordedCall& recorded);
  void ReadLookup(const TracedCall& call, Step& step, uint32_t thread);
  void DescribeUses(RecordedCall& recorded, const Step& step, const Effects& effects) const;
  void DescribeResults(RecordedCall& recorded) const;
  void SetTerms(RecordedCall& recorded, const Effects& effects) const;
  void Expect(const RecordedPtr& recorded, const Step& step);

  std::shared_ptr<const TraceReader> trace_;
  std::shared_ptr<Chunks> chunks_;
  Reading reading_;
  std::optional<HashKey> key_;  // With kHashes: that of the other trace, if this one has none.
  uint32_t index_;
  const IgnoreRules& rules_;
  RecordStream records_;
  std::multimap<uint64_t, const Unchecked*> unchecked_;
  bool keeps_order_ = false;
  bool ended_ = false;
  uint64_t tick_ = 0;

  Model model_;
  Answers answers_;
  std::deque<std::pair<uint64_t, ObjectName>> destroyed_;  // With the call that did it.
  DescribedDevices devices_;
  RecordedOrder order_;
  Overwrites overwrites_{*this, model_.objects()};
  std::map<uint64_t, RecordedPtr> pending_;
  std::unordered_map<Digest, std::list<RecordedPtr>> by_key_;
  std::unordered_map<Digest, size_t> shapes_;
  const std::list<RecordedPtr> no_calls_;
  uint64_t none_owed_until_ = 0;
  std::map<uint32_t, std::deque<RecordedPtr>> spare_;  // By thread.
  std::map<uint32_t, size_t> spare_in_a_row_;
  std::unordered_map<Digest, std::deque<RecordedPtr>> settings_;
  std::deque<RecordedPtr> recent_;
  std::map<uint32_t, uint64_t> last_call_;
  std::map<std::pair<uint32_t, Function>, uint64_t> numbered_;
  std::unordered_map<uint64_t, RecordedPtr> awaiting_data_;
  std::unordered_map<uint64_t, Registered> registered_;
  std::vector<RecordedPtr> fired_;
  std::vector<Note> notes_;
  std::optional<Exit> exit_;
  std::optional<CachedPrograms> cached_;
  std::set<uint64_t> changed_sources_;
  std::map<uint64_t, std::vector<Transfer>> printed_;
  uint64_t last_work_ = 0;
  uint64_t may_print_more_ = 0;  // Its text was taken before all of it had been read.
  std::function<void(const RecordedPtr&)> tap_;
};

Digest KeyWithUpload(const Digest& key, const Data& upload);
Digest KeyInThread(const Digest& key, uint32_t thread);

// Throws FileError, which says why such a trace is not replayed.
[[noreturn]] void RefuseCheckpoint(const TraceReader& trace);

}  // namespace cltape
