// Runs the program's callbacks where they ran in the recording: inside the same call, or on another thread
// once the call before them has been made. If a callback ended before a recorded call returned, the replayed
// call waits for it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "cltape/callback.h"
#include "recorder/match/recorded_process.h"

namespace cltape {

// Its methods are called with the replay's lock held, and may let go of it meanwhile.
class CallbackPlayer {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // Told, with the lock held, of the call that registered a callback, just before that is run.
  using Prepare = std::function<void(const CallRecord& call, const Step& step, cl_int status)>;

  CallbackPlayer(std::mutex& mutex, ObjectTable& objects, Prepare prepare)
      : mutex_(mutex), objects_(objects), prepare_(std::move(prepare)) {}

  // Without the lock. Waits for the callbacks that are running.
  ~CallbackPlayer();

  // For a matched call whose step has ended.
  void Register(const Call& call, const CallRecord& record, const Step& step, const RecordedPtr& recorded);

  // Before a matched call returns.
  void AfterCall(const RecordedCall& recorded, Lock& lock);

  // Before a release returns.
  void AfterRelease(const Step& step, Lock& lock);

  // Runs the callbacks that still can be, and waits for them.
  void Settle(Lock& lock);

  // After a mismatch the recording says nothing more. Every callback that a program could be waiting for
  // is run once, with an error.
  void Abandon();

 private:
  struct Registration {
    Callback callback;
    CallRecord call;
    Step step;
    RecordedPtr recorded;
    ObjectPtr subject;
    size_t started = 0;  // How many of its recorded runs (Firing) have begun here.
  };
  using RegistrationPtr = std::shared_ptr<Registration>;

  struct Job {
    RegistrationPtr registration;
    const Firing* firing;  // Null for a run that Abandon() has added.
    std::thread::id runner = {};
    bool in_order = true;  // It waits for the callbacks that, in the recording, had ended before it began.
  };

  void CollectFired(RecordedProcess& process);
  void ReadFirstFiring(const RecordedCall& recorded);
  static bool CanRun(const Registration& registration, const Firing& firing);
  template <typename Choose>
  void StartWhere(Choose choose, Lock& lock);
  void Run(std::list<Job>::iterator job, Lock& lock);
  void Work();
  void AddWorker();
  void ForceOverdue(Lock& lock);
  bool Outstanding(uint64_t tick) const;

  std::mutex& mutex_;
  ObjectTable& objects_;
  Prepare prepare_;

  std::unordered_map<const RecordedCall*, RegistrationPtr> registered_;
  std::map<uint64_t, RegistrationPtr> fired_;  // By the tick at which each firing began.
  std::list<Job> jobs_;                        // Started, and not yet finished.

  std::condition_variable wake_;
  std::condition_variable finished_;
  std::vector<std::thread> workers_;
  size_t idle_ = 0;
  uint64_t calls_ = 0;
  bool stopping_ = false;
};

}  // namespace cltape
