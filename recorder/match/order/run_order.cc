#include "recorder/match/order/run_order.h"

#include "base/text/text.h"

namespace cltape {
namespace {

bool HasEnded(const CommandPtr& command) { return !command || command->complete() || command->failed(); }

// A program may start several reads, and then wait once.
bool OnlyReads(const RecordedCall& recorded) {
  const EffectKind kind = RuleOf(recorded.call.function).kind;
  return kind == EffectKind::kMap || (kind == EffectKind::kCopy && recorded.Find(Purpose::kDownload, 0) != nullptr);
}

// The host's use of a result can't be seen. So it must have arrived before the program goes on with other work.
const Completion* Overdue(const RecordedCall& recorded, uint64_t thread) {
  constexpr size_t kMostSkipped = 16;
  std::deque<CompletionPtr>& awaited = recorded.process->order().AwaitedBy(recorded.thread);
  const auto is_settled = [](const CompletionPtr& one) { return one->matched && HasEnded(one->counterpart.lock()); };
  while (!awaited.empty() && is_settled(awaited.front())) awaited.pop_front();
  const bool only_reads = OnlyReads(recorded);
  for (size_t i = 0; i < std::min(awaited.size(), kMostSkipped) && awaited[i]->wait.number < recorded.call.number;
       ++i) {
    if (only_reads && !awaited[i]->shares) continue;
    if (awaited[i]->counterparts_thread == thread && !HasEnded(awaited[i]->counterpart.lock())) return awaited[i].get();
  }
  return nullptr;
}

// Whether the recording goes on from this wait to a clFinish, with no other work between.
bool FinishFollows(const Completion& completion, RecordedProcess& process, uint64_t matched) {
  const RecordedPtr owed = process.FirstOwed();
  if (matched > completion.wait.number) return true;
  const auto& pending = process.pending();
  for (auto next = pending.upper_bound(completion.wait.number); next != pending.end() && next->second != owed; ++next) {
    if (owed && next->first > owed->call.number) break;
    if (next->second->call.function == Function::kFinish) return true;
  }
  return false;
}

std::string NotAfter(const Conflicts::Entry& earlier, const std::string& shared) {
  const CompletionPtr& completion = earlier.command->Part<Tracked>().completion;
  const bool by_wait = completion && completion->wait.number != 0;
  return Format(" is not ordered after {}, with which it shares {}. In the recording it was{}", ToString(earlier.call),
                shared, by_wait ? Format(", and {} waited for that", ToString(completion->wait)) : "");
}

}  // namespace

std::string RunOrder::Lack(const Step& step, const RecordedCall& recorded, uint64_t thread) const {
  if (recorded.optional()) return "";
  const uint64_t number = recorded.call.number;
  if (const Completion* overdue = Overdue(recorded, thread)) {
    return Format(" comes before the program has waited for {}. In the recording, {} had done so",
                  ToString(overdue->command), ToString(overdue->wait));
  }
  if (in_doubt_) {
    return Format(
        " comes after one wait fewer than in the recording, so the program may use the results of {} before they "
        "arrive",
        ToString(in_doubt_->command));
  }
  for (const CompletionPtr& covered : recorded.covered) {
    const CommandPtr earlier = covered->counterpart.lock();
    const bool is_own = covered->matched ? covered->counterparts_thread == thread : recorded.process->threads() == 1;
    if (is_own &&
        (!covered->matched || (earlier && !earlier->Precedes({&As<EventObject>(step.subject())->command, 1}))))
      return Format(" is for an event that does not wait for {}. In the recording it did", ToString(covered->command));
  }
  if (recorded.needs_flushed_event) {
    const Tracked* tracked = TrackedOf(As<EventObject>(step.subject()));
    if (tracked != nullptr && !tracked->flushed())
      return " is for a command that is not flushed. In the recording it was";
  }
  if (!recorded.completion) return "";

  // Threads that share a queue may deal out their work anew, and hold locks while they enqueue it.
  const auto& pending = recorded.process->pending();
  if (const auto earlier = pending.find(recorded.comes_after); earlier != pending.end() && !*recorded.shares_queue) {
    return Format(" comes before {}, and their order can matter",
                  ToString(CallName{earlier->first, earlier->second->call.function}));
  }
  std::string lack;
  ForEachPairOfUses(step, recorded, [&](const Use& use, const RecordedUse& was) {
    if (!lack.empty() || !IsMemory(use.object->name.kind) || use.access == Access::kNames) return;
    if (const auto* earlier = ContentHistory(use).conflicts.FindLack(step, use.access, was.unordered, number))
      lack = NotAfter(*earlier, ToString(was.root));
  });
  const auto outside = recorded.outside && lack.empty() ? outside_.find(recorded.thread) : outside_.end();
  const auto* earlier = outside != outside_.end() && !*recorded.shares_queue
                            ? outside->second.FindLack(step, Access::kWrites, *recorded.outside, number)
                            : nullptr;
  return earlier != nullptr ? NotAfter(*earlier, "output, variables or the host's memory") : lack;
}

std::string RunOrder::LackOfQuery(const Step& step, const RecordedCall& answer, uint64_t thread) {
  const EventObject* event = As<EventObject>(step.subject());
  const Tracked* tracked = TrackedOf(event);
  if (tracked == nullptr || !tracked->completion || HasEnded(event->command) ||
      answer.call.function != Function::kGetEventProfilingInfo)
    return "";
  const Completion& completion = *tracked->completion;
  const bool had_waited = completion.wait.number != 0 && completion.wait.number < answer.call.number &&
                          completion.thread == answer.thread && completion.counterparts_thread == thread;
  if (!had_waited || !answer.call.succeeded() || answer.process->threads() > 1) return "";
  return Format(" comes before the program has waited for {}. In the recording, {} had done so",
                ToString(completion.command), ToString(completion.wait));
}

void RunOrder::Add(const CallRecord& call, const Step& step, const RecordedCall* recorded, uint64_t thread) {
  const CompletionPtr& completion = recorded != nullptr ? recorded->completion : nullptr;
  Track(call, step, completion);
  if (!step.command || !step.queue || !completion) return;
  completion->counterpart = step.command;
  completion->counterparts_thread = thread;
  if (recorded->outside) NoteCommand(outside_[recorded->thread], step, *recorded, Access::kWrites, *recorded->outside);
  if (unfinished_.size() >= size_to_purge_) {
    std::erase_if(unfinished_, HasEnded);
    size_to_purge_ = 2 * unfinished_.size() + 16;
  }
  unfinished_.push_back(step.command);
}

void RunOrder::Rebind(const CommandPtr& command, const RecordedCall& recorded) {
  Tracked* tracked = command ? command->FindPart<Tracked>() : nullptr;
  if (tracked == nullptr || !tracked->completion || !recorded.completion) return;
  recorded.completion->counterpart = command;
  recorded.completion->counterparts_thread = tracked->completion->counterparts_thread;
  tracked->completion = recorded.completion;
}

RunOrder::Learned RunOrder::Learn(const CallRecord& call, const Step& step, uint64_t thread, RecordedProcess& process) {
  if (call.succeeded()) NoteFlushes(call, step, thread);
  Learned learned{Model::Learn(call, step)};
  if (IsBlocking(call)) in_doubt_ = nullptr;
  if (call.function == Function::kFinish && process.threads() == 1) {
    const bool matched_finish =
        !process.recent().empty() && process.recent().back()->call.function == Function::kFinish;
    for (const CommandPtr& command : learned.commands) {
      const Tracked* tracked = command->FindPart<Tracked>();
      const CompletionPtr completion = tracked != nullptr ? tracked->completion : nullptr;
      if (!in_doubt_ && completion && (completion->shows || completion->shares) && !completion->watched &&
          completion->wait.number != 0 &&
          FinishFollows(*completion, process, matched_finish ? process.recent().back()->call.number : 0))
        in_doubt_ = completion;
    }
  }
  for (const CommandPtr& command : learned.commands) {
    const Tracked* tracked = command->FindPart<Tracked>();
    if (tracked == nullptr || !tracked->completion || tracked->flushed() || command->failed()) continue;
    const Completion& completion = *tracked->completion;
    if (FreesSvm(call.info()) || !process.ReadUntil([&] { return completion.known; }) || !completion.flushed) continue;
    learned.lack =
        Format(" depends on {}, which is not flushed. In the recording it was", ToString(completion.command));
    return learned;
  }
  if (!FreesSvm(call.info()) || step.uses.empty() || !call.succeeded()) return learned;
  const auto* user = ContentHistory(step.uses.back()).conflicts.FindUnfinished([&](const Conflicts::Entry& entry) {
    const CompletionPtr& completion = entry.command->Part<Tracked>().completion;
    return completion && completion->counterparts_thread == thread &&
           process.ReadUntil([&] { return completion->known || completion->freed_early; }) && !completion->freed_early;
  });
  if (user != nullptr)
    learned.lack = Format(" comes before the program has waited for {}. In the recording it had", ToString(user->call));
  return learned;
}

bool RunOrder::idle() {
  while (!unfinished_.empty() && HasEnded(unfinished_.front())) unfinished_.pop_front();
  return unfinished_.empty();
}

uint64_t RunOrder::FirstUnawaited() {
  if (in_doubt_) return in_doubt_->command.number;
  for (; !idle(); unfinished_.pop_front()) {
    const Completion& completion = *unfinished_.front()->Part<Tracked>().completion;
    if (completion.wait.number != 0) return completion.command.number;
  }
  return 0;
}

}  // namespace cltape
