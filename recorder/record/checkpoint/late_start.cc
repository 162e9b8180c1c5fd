#include "recorder/record/checkpoint/late_start.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <utility>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/own_calls.h"

namespace cltape {
namespace {

constinit std::atomic<bool> start_signal_came = false;

bool OwnsBytes(const Memory& memory) {
  return !memory.parent && memory.context && memory.name.kind != ObjectKind::kPipe;
}

bool IsBehindUserEvent(const ObjectPtr& object) {
  const QueueObject* queue = As<QueueObject>(object);
  return queue != nullptr && std::ranges::any_of(queue->last, &Command::gated);
}

}  // namespace

void CatchStartSignal(int signal) {
  CatchSignal(signal, [](int) { start_signal_came = true; });
}

LateStart::LateStart(Backend& driver, TraceWriter& writer, DataRecorder& data, const ObjectTable& objects,
                     const RecordOptions& options)
    : driver_(driver),
      writer_(writer),
      data_(data),
      objects_(objects),
      launch_(options.start_at_launch),
      signal_(options.start_at_signal) {
  if (signal_ != 0) CatchStartSignal(signal_);
}

bool LateStart::Enter(const Call& call, bool nested, uint64_t& last_call, RecordingLock& lock) {
  const bool needed = nested || call.function() == Function::kSetUserEventStatus;
  changed_.wait(lock, [&] {
    return hold_ == Hold::kNobody || (hold_ == Hold::kNewWork && needed) || starter_ == std::this_thread::get_id();
  });
  if (started_) return false;
  if (IsLaunch(call.function())) {
    signalled_ |= signal_ != 0 && start_signal_came.exchange(false);
    const bool due = signalled_ || (launch_ != 0 && launches_ + 1 >= launch_);
    if (due && !nested && !given_up_ && Clock::now() >= next_try_ && Start(last_call, lock)) return true;
    ++launches_;
  }
  ++entries_;
  ++busy_;
  return false;
}

void LateStart::Leave(const TracedCall& call, Step& step, HeldChunks chunks) {
  // A link's callback may have told the model of the new program already.
  if (call.function == Function::kLinkProgram && call.result.object && step.created.empty()) {
    const ObjectPtr& program = objects_.Find(call.result.object);
    if (program && program->alive()) step.created = {program};
  }
  live_objects_.Follow(call, step, std::move(chunks));
  // A driver's compiler may take the signal for itself: LLVM does.
  if (signal_ != 0 && call.info().category != Category::kSetting) CatchStartSignal(signal_);
  EndCallback();
}

void LateStart::EndCallback() {
  if (--busy_ == 0 && hold_ != Hold::kNobody) changed_.notify_all();
}

void LateStart::SetHold(Hold hold) {
  hold_ = hold;
  changed_.notify_all();
}

bool LateStart::Start(uint64_t& last_call, RecordingLock& lock) {
  starter_ = std::this_thread::get_id();
  const Clock::time_point deadline = Clock::now() + patience_;
  MemoryContents contents;
  Outcome outcome = Outcome::kDisturbed;
  while (outcome == Outcome::kDisturbed) {
    contents.clear();
    outcome = Clock::now() < deadline ? Drain(deadline, lock) : Outcome::kTimedOut;
    if (outcome == Outcome::kDone) outcome = ReadMemory(contents, lock);
  }
  started_ = outcome == Outcome::kDone && !given_up_;
  if (started_) WriteCheckpoint(contents, last_call);
  if (outcome == Outcome::kTimedOut) {
    Warn(Format("warning: the program did not come to rest at launch {}, so the recording will start later",
                launches_ + 1));
    patience_ *= 2;
    next_try_ = Clock::now() + patience_;
  }
  SetHold(Hold::kNobody);
  return started_;
}

// Waits until all calls, callbacks and commands have ended. After kDone, each new call waits at its entry.
LateStart::Outcome LateStart::Drain(Clock::time_point deadline, RecordingLock& lock) {
  const auto gated = [&] {
    return std::ranges::any_of(live_objects_.live(), [](const auto& entry) { return IsBehindUserEvent(entry.second); });
  };
  const auto come_to_rest = [&] {
    SetHold(Hold::kNewWork);
    const bool rests = changed_.wait_until(lock, deadline, [&] { return busy_ == 0; });
    if (rests) SetHold(Hold::kEverybody);
    return rests;
  };
  if (gated()) return Outcome::kGated;
  if (!come_to_rest()) return Outcome::kTimedOut;
  if (gated()) return Outcome::kGated;

  const uint64_t entries = entries_;
  std::list<OwnCommands> markers;
  for (const auto& [name, object] : live_objects_.live()) {
    if (IsUsableQueue(*object)) markers.emplace_back(driver_, static_cast<cl_command_queue>(object->handle));
  }
  lock.unlock();
  std::ranges::for_each(markers, &OwnCommands::Mark);
  std::ranges::for_each(markers, &OwnCommands::Flush);
  lock.lock();
  SetHold(Hold::kNewWork);
  lock.unlock();
  const bool drained = std::ranges::none_of(
      markers, [&](const OwnCommands& marker) { return marker.Await(deadline) == OwnCommands::State::kRunning; });
  markers.clear();
  lock.lock();
  if (!drained || !come_to_rest()) return Outcome::kTimedOut;
  return entries_ == entries ? Outcome::kDone : Outcome::kDisturbed;
}

// One object at a time, so that this needs the memory of the largest and not of all.
LateStart::Outcome LateStart::ReadMemory(MemoryContents& contents, RecordingLock& lock) {
  const uint64_t entries = entries_;
  std::vector<std::pair<ReadTarget, cl_context>> targets;
  for (const auto& [name, object] : live_objects_.live()) {
    const Memory* memory = As<Memory>(object);
    if (memory == nullptr || !OwnsBytes(*memory)) continue;
    targets.emplace_back(ReadTargetOf(*memory), static_cast<cl_context>(memory->context->handle));
  }
  std::map<cl_context, cl_command_queue> queues;
  Outcome outcome = Outcome::kDone;
  lock.unlock();
  for (auto next = targets.begin(); next != targets.end() && outcome == Outcome::kDone; ++next) {
    const auto& [target, context] = *next;
    if (!queues.contains(context)) queues[context] = NewOwnQueue(driver_, context);
    OwnCommands reads(driver_, queues[context]);
    const std::string_view bytes = queues[context] != nullptr ? reads.Read(target) : std::string_view();
    reads.Flush();
    const OwnCommands::State state = reads.Await(Clock::now() + patience_);
    lock.lock();
    if (state == OwnCommands::State::kComplete && !bytes.empty()) {
      for (const Region& part : PartsOf(target)) {
        Transfer upload = data_.CaptureUnlocked(bytes.substr(part.offset, part.size()), lock);
        upload.purpose = Purpose::kUpload;
        upload.object = target.name;
        contents[target.name].push_back(std::move(upload));
      }
    }
    if (entries_ != entries) outcome = Outcome::kDisturbed;  // By a callback on this very thread.
    if (state == OwnCommands::State::kRunning) outcome = Outcome::kTimedOut;
    lock.unlock();
  }
  for (const OwnCalls own; const auto& [context, queue] : queues) {
    if (queue != nullptr) driver_.ReleaseCommandQueue(queue);
  }
  lock.lock();
  return outcome == Outcome::kDone && entries_ != entries ? Outcome::kDisturbed : outcome;
}

void LateStart::WriteCheckpoint(const MemoryContents& contents, uint64_t& last_call) {
  std::vector<TracedCall> calls = CheckpointCalls(live_objects_, contents, data_.sink());
  writer_.Write(Checkpoint{calls.size(), last_call, launches_});
  for (TracedCall& call : calls) {
    call.number = ++last_call;
    writer_.Write(std::move(call));
  }
  for (const auto& [name, object] : live_objects_.live()) {
    const Memory* memory = As<Memory>(object);
    const bool lacking = memory != nullptr && !memory->parent && !contents.contains(name);
    if (lacking || object->origin == Object::Origin::kForeign) {
      const std::string text = Format("the checkpoint lacks {}{}", lacking ? "the contents of " : "", ToString(name));
      writer_.Write(Note{Note::Kind::kLimit, 0, text});
      Warn("warning: " + text);
    } else if (memory != nullptr && OwnsBytes(*memory) && memory->uses_host && name.kind != ObjectKind::kSvm &&
               memory->references > 0 && memory->mappings.empty()) {
      // The bytes at a host_ptr may be older than the buffer's. Note them, or a later call would record them as new
      // data.
      const HostAccess access{memory->host, memory->InHostPointer().value_or(Region{}), object, true};
      const Transfer host = Capture(access, {}, &objects_, data_.sink());
      if (host.state == Transfer::State::kStored) SetBaseline(access, Content{host.data});
    }
  }
  live_objects_.Clear();
}

void LateStart::GiveUp(uint64_t last_call) {
  if (started_ || std::exchange(given_up_, true)) return;
  const bool was_due = signalled_ || (launch_ != 0 && launches_ >= launch_);
  const std::string text =
      Format("the recording never started, and holds no call: the program made {} launch{}, {}", launches_,
             launches_ == 1 ? "" : "es",
             was_due        ? "and those from the start on were in callbacks, or found it busy or behind a user event"
             : launch_ != 0 ? Format("and the start was at launch {}", launch_)
                            : "none of them after the signal");
  writer_.Write(Checkpoint{0, last_call, launches_});
  writer_.Write(Note{Note::Kind::kLimit, 0, text});
  Warn("warning: " + text);
}

}  // namespace cltape
