#include "recorder/replay/callback_player.h"

#include "base/os/threads.h"
#include "cltape/error.h"

namespace cltape {
namespace {

// The recorded order of callbacks and calls may be chance, and a program could deadlock on it. So each wait for it
// ends.
constexpr std::chrono::seconds kPatience{1};

enum class Start : uint8_t { kNot, kHere, kElsewhere };

bool IsDestructor(Function function) {
  return function == Function::kSetMemObjectDestructorCallback || function == Function::kSetProgramReleaseCallback ||
         function == Function::kSetContextDestructorCallback;
}

bool IsDue(const RecordedCall& recorded, const Firing& firing) {
  return !recorded.process->pending().contains(firing.after_call);
}

// Releases are not matched in order, so such a callback runs in the first one that comes when it is due.
bool RanInRelease(const CallRecord& call, const Firing& firing) {
  return IsDestructor(call.function) && firing.begin.inside_call != 0 && firing.begin.inside_call != firing.after_call;
}

}  // namespace

CallbackPlayer::~CallbackPlayer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void CallbackPlayer::Register(const Call& call, const CallRecord& record, const Step& step,
                              const RecordedPtr& recorded) {
  const Callback callback(call);
  if (!callback ||
      (!record.succeeded() && record.info().category != Category::kBuild && !CallbackRepeats(record.function)))
    return;
  ObjectPtr subject = step.subject();
  if (record.info().returns == Returns::kObject) subject = step.created.empty() ? nullptr : step.created[0];
  const auto registration = std::make_shared<Registration>(Registration{callback, record, step, recorded, subject});
  if (registration->subject) ObjectTable::Pin(*registration->subject);
  registered_[recorded.get()] = registration;
  for (const auto& firing : recorded->firings) fired_[firing->begin_tick] = registration;
  if (workers_.empty()) AddWorker();
}

void CallbackPlayer::CollectFired(RecordedProcess& process) {
  for (const RecordedPtr& recorded : process.TakeFired()) {
    const auto found = registered_.find(recorded.get());
    if (found == registered_.end()) continue;
    for (size_t i = found->second->started; i < recorded->firings.size(); ++i)
      fired_[recorded->firings[i]->begin_tick] = found->second;
  }
}

void CallbackPlayer::ReadFirstFiring(const RecordedCall& recorded) {
  recorded.process->ReadUntil([&] { return !recorded.firings.empty(); });
  CollectFired(*recorded.process);
}

bool CallbackPlayer::CanRun(const Registration& registration, const Firing& firing) {
  if (IsDestructor(registration.call.function)) return !registration.subject->alive();
  const EventObject* event = As<EventObject>(registration.subject);
  const CommandPtr& command = event != nullptr ? event->command : registration.step.command;
  return !command || !command->gated() || firing.begin.status >= CL_SUBMITTED;
}

template <typename Choose>
void CallbackPlayer::StartWhere(Choose choose, Lock& lock) {
  for (auto entry = fired_.begin(); entry != fired_.end();) {
    const auto [tick, registration] = *entry;
    const Firing& firing = *registration->recorded->firings[registration->started];
    const Start start =
        firing.begin_tick == tick && CanRun(*registration, firing) ? choose(*registration, firing) : Start::kNot;
    if (start == Start::kNot) {
      ++entry;
      continue;
    }
    fired_.erase(entry);
    ++registration->started;
    if (!CallbackRepeats(registration->call.function)) registered_.erase(registration->recorded.get());
    const auto job = jobs_.insert(jobs_.end(), {registration, &firing});
    start == Start::kHere ? Run(job, lock) : wake_.notify_one();
    entry = fired_.upper_bound(tick);
  }
}

void CallbackPlayer::Run(std::list<Job>::iterator job, Lock& lock) {
  job->runner = std::this_thread::get_id();
  const RegistrationPtr registration = job->registration;
  const Firing* firing = job->firing;
  const CallbackBegin begin = firing != nullptr ? firing->begin : CallbackBegin{.status = CL_INVALID_OPERATION};
  std::vector<void*> pointers;
  for (const Value& pointer : registration->call[Param::kSvmPointers].items) pointers.push_back(pointer.pointer);
  if (firing != nullptr) prepare_(registration->call, registration->step, begin.status);
  void* handle = registration->subject ? registration->subject->handle : nullptr;
  lock.unlock();
  registration->callback({handle, begin.status, begin.error_text.c_str(),
                          begin.private_info.empty() ? nullptr : begin.private_info.data(), begin.private_info.size(),
                          static_cast<cl_uint>(pointers.size()), pointers.data()});
  lock.lock();
  if (registration->subject && !CallbackRepeats(registration->call.function)) objects_.Unpin(registration->subject);
  jobs_.erase(job);
  finished_.notify_all();
  wake_.notify_one();
}

// Whether a callback that had ended by `tick` in the recording has yet to end here. Those that the calling thread is
// inside don't count, since it can't wait for them.
bool CallbackPlayer::Outstanding(uint64_t tick) const {
  return std::ranges::any_of(jobs_, [&](const Job& job) {
    const bool ended =
        tick == UINT64_MAX || (job.firing != nullptr && job.firing->end_tick != 0 && job.firing->end_tick < tick);
    return ended && job.runner != std::this_thread::get_id();
  });
}

void CallbackPlayer::AfterCall(const RecordedCall& recorded, Lock& lock) {
  ++calls_;
  RecordedProcess& process = *recorded.process;
  if (registered_.empty() && jobs_.empty()) return CollectFired(process);
  const uint64_t returned = recorded.call.result_tick;
  process.ReadUntil([&] { return process.tick() >= returned; });
  process.ReadUntil([&] { return process.LastCallOf(recorded.thread) > recorded.call.number; },
                    RecordedProcess::kGlance);
  CollectFired(process);
  StartWhere(
      [&](const Registration& registration, const Firing& firing) {
        if (firing.begin.inside_call == recorded.call.number) return Start::kHere;
        // One that ran inside another thread's call is left to that call.
        if (process.pending().contains(firing.begin.inside_call)) return Start::kNot;
        if (RanInRelease(registration.call, firing) && firing.begin_tick > returned) return Start::kNot;
        const bool own = registration.recorded->thread == recorded.thread && firing.begin_tick < returned;
        return own || IsDue(*registration.recorded, firing) ? Start::kElsewhere : Start::kNot;
      },
      lock);
  finished_.wait_for(lock, kPatience, [&] { return !Outstanding(returned); });
}

void CallbackPlayer::AfterRelease(const Step& step, Lock& lock) {
  // An object is pinned if it has a callback; an event's has nothing to do with its release.
  const bool any = std::ranges::any_of(step.destroyed, [](const ObjectPtr& object) {
    return object->pins > 0 && object->name.kind != ObjectKind::kEvent;
  });
  for (auto entry = registered_.begin(); any && entry != registered_.end(); ++entry) {
    const Registration& registration = *entry->second;
    if (!IsDestructor(registration.call.function) || registration.subject->alive()) continue;
    ReadFirstFiring(*registration.recorded);
  }
  StartWhere(
      [](const Registration& registration, const Firing& firing) {
        if (!IsDestructor(registration.call.function) || !IsDue(*registration.recorded, firing)) return Start::kNot;
        return RanInRelease(registration.call, firing) ? Start::kHere : Start::kElsewhere;
      },
      lock);
}

// The program may be waiting for a callback that, in the recording, came after a call that it makes later.
void CallbackPlayer::ForceOverdue(Lock& lock) {
  for (const auto& [key, registration] : registered_) {
    if (!CallbackRepeats(registration->call.function) && CanRun(*registration, {}))
      ReadFirstFiring(*registration->recorded);
  }
  StartWhere(
      [](const Registration& registration, const Firing&) {
        return CallbackRepeats(registration.call.function) ? Start::kNot : Start::kElsewhere;
      },
      lock);
}

void CallbackPlayer::Settle(Lock& lock) {
  ForceOverdue(lock);
  for (size_t left = 0; left != jobs_.size() || left == 0;) {
    left = jobs_.size();
    if (finished_.wait_for(lock, kPatience, [&] { return !Outstanding(UINT64_MAX); })) return;
  }
}

void CallbackPlayer::Abandon() {
  fired_.clear();
  for (const auto& [key, registration] : std::exchange(registered_, {})) {
    const Function function = registration->call.function;
    if (function == Function::kSetEventCallback || Info(function).category == Category::kBuild)
      jobs_.push_back({registration, nullptr});
  }
  wake_.notify_all();
}

void CallbackPlayer::AddWorker() {
  ++idle_;
  workers_.push_back(StartBackgroundThread([this] { Work(); }));
}

void CallbackPlayer::Work() {
  Lock lock(mutex_);
  while (!stopping_) {
    const auto job = std::ranges::find(jobs_, std::thread::id(), &Job::runner);
    const bool held_back =
        job != jobs_.end() && job->in_order && job->firing != nullptr && Outstanding(job->firing->begin_tick);
    if (job == jobs_.end() || held_back) {
      const uint64_t calls = calls_;
      if (wake_.wait_for(lock, kPatience) == std::cv_status::no_timeout || calls != calls_) continue;
      try {
        ForceOverdue(lock);
      } catch (const Error&) {
        // The program's next call meets the same damage, and reports it.
      }
      for (Job& waiting : jobs_) waiting.in_order = false;
      continue;
    }
    if (--idle_ == 0) AddWorker();
    wake_.notify_one();
    Run(job, lock);
    ++idle_;
  }
}

}  // namespace cltape
