// Matches the calls of a run against one recorded process. It serves replay and the comparison of traces.
#pragma once

#include "recorder/match/inputs.h"
#include "recorder/match/order/run_order.h"
#include "recorder/match/recorded_process.h"

namespace cltape {

// A call of this run, between Model::Begin and Model::End.
struct Attempt {
  const CallRecord& call;
  const Step& step;
  InputSource& inputs;
  uint64_t thread;
  Keys keys = KeysOf(call, step);
};

struct Match {
  enum class Outcome : uint8_t {
    kMatched,
    kUnrecorded,    // A plain wait, which needs no recorded call.
    kInputsDiffer,  // `recorded` is the call that it stands for.
    kNotYet,        // The recording has such a call, once others have been made.
    kNone,
  };
  Outcome outcome = Outcome::kNone;
  RecordedPtr recorded = {};
  InputComparison inputs = {};
  RecordedPtr held_back = {};  // The first call that would do if the program had kept its orders and waits.
  std::string lack = {};       // See RunOrder.
};

class Matcher {
 public:
  explicit Matcher(RecordedProcess& process) : process_(&process) {}

  RecordedProcess& process() const { return *process_; }

  Match Find(const Attempt& attempt);

  // For a step that has ended: consumes its recorded call, if it has one. Returns the recorded waits that this passes
  // by.
  std::vector<RecordedPtr> Commit(const CallRecord& call, const Step& step, const Match& match, uint64_t thread);

  // Model::Learn(), for every call.
  RunOrder::Learned Learn(const CallRecord& call, const Step& step, uint64_t thread);

  // After a wait that the recording lacks: the recorded ones that it has made needless.
  std::vector<RecordedPtr> PassWaits(uint64_t thread);

  // The first recorded command that only the recording has waited for; 0 if there is none, or if calls are still owed.
  uint64_t FirstUnawaited() { return process_->FirstOwed() ? 0 : order_.FirstUnawaited(); }

  // Whether a recorded call is next in a lane of this queue.
  static bool FitsLane(const RecordedCall& recorded, Object* queue);

  // Which recorded object each of this run stands for. Among objects alike that is only the best guess so
  // far, so it decides names and served values, and never whether a call matches.
  ObjectName RecordedName(const Object& object) const;
  ObjectPtr Counterpart(ObjectName recorded) const;
  void Bind(const ObjectPtr& object, ObjectName recorded);
  void Forget(const Object& object);

  // Whether an SVM allocation of this run is as good as a recorded one.
  bool SameTarget(ObjectName recorded, const ObjectPtr& now) const;

  // Keeps what is needed for Switch, for a run that could be one of several recorded processes.
  void KeepLog() { logs_ = true; }

  // Goes over to another process, if all that was matched so far is in that one too, and `accept` holds
  // for it then. `accept` is called with the switch made.
  bool Switch(RecordedProcess& other, const std::function<bool()>& accept);

  // The sum of the identities of the matched calls: equal for processes that did the same work.
  const Digest& work() const { return work_; }

 private:
  struct Logged {
    Digest key;
    Digest identity;
    std::vector<std::weak_ptr<Object>> objects;  // Its uses that count, then its results.
    std::weak_ptr<Command> command;
  };

  Match FindWait(const Attempt& attempt);
  Match FindSetting(const Attempt& attempt);
  Match FindOwnSetting(const Attempt& attempt);
  bool IsOwn(const Attempt& attempt, const RecordedCall& recorded) const;
  const std::list<RecordedPtr>& OwnWithKey(const Attempt& attempt) const;  // For a setting or a plain wait.
  void ReadToOwnNext(const Attempt& attempt, size_t limit);                // To the next call that its thread owes.
  Match SearchByUpload(const Attempt& attempt);
  Match Search(const Attempt& attempt, const Digest& key);
  int Rank(const Attempt& attempt, const RecordedCall& recorded, const InputComparison& inputs) const;
  void BindAll(const std::vector<ObjectPtr>& objects, const RecordedCall& recorded, bool past);

  RecordedProcess* process_;
  RunOrder order_;
  std::unordered_map<ObjectName, std::weak_ptr<Object>> counterparts_;
  std::unordered_map<uint64_t, uint32_t> affinity_;  // For each thread, the recorded one of its last call.
  Digest work_;
  bool logs_ = false;
  std::vector<Logged> log_;
};

// What work() is after all the calls of a process. It consumes them.
Digest TotalWork(RecordedProcess& process);

}  // namespace cltape
