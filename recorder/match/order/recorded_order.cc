#include "recorder/match/order/recorded_order.h"

#include <algorithm>

namespace cltape {
namespace {

SourceTraits TraitsOfLaunch(const CallRecord& call, const Step& step) {
  SourceTraits traits;
  const auto add = [&](const ObjectPtr& kernel) {
    if (kernel) traits |= kernel->parent ? HistoryOf(*kernel->parent).code.traits : kUnknownTraits;
  };
  add(step.Named(call, Param::kKernel));
  if (const auto* buffer = As<CommandBufferObject>(step.Named(call, Param::kCommandBuffer))) {
    for (const CommandBufferObject::Entry& entry : buffer->entries) add(entry.kernel);
  }
  return traits;
}

// What it does is not all in its objects.
bool IsOpaque(const CallRecord& call, const Effects& effects) {
  using enum EffectKind;
  const EffectKind kind = effects.kind;
  return (call.succeeded() && !effects.unknown.empty()) || kind == kUnknown || kind == kNative || kind == kAcquire ||
         kind == kRelease || call.info().Has(Param::kSemaObjects);
}

}  // namespace

void RecordedOrder::Describe(RecordedCall& recorded, const Step& step, const Effects& effects) {
  const TracedCall& call = recorded.call;
  Thread& thread = threads_[recorded.thread];
  recorded.previous = thread.last_owed;
  if (recorded.optional()) return;
  const bool follows_opaque = thread.last_opaque != 0 && thread.last_opaque == thread.last_owed;
  thread.last_owed = call.number;
  if (call.function == Function::kSetEventCallback) {
    const EventObject* event = As<EventObject>(step.subject());
    const Tracked* tracked = TrackedOf(event);
    recorded.needs_flushed_event = tracked != nullptr && tracked->flushed_by(recorded.thread);
    for (const CommandPtr& earlier : thread.showing) {
      if (tracked != nullptr && !earlier->complete() && earlier->Precedes({&event->command, 1}))
        recorded.covered.push_back(earlier->Part<Tracked>().completion);
    }
  }
  if (call.info().category != Category::kCommand || !step.queue) return;

  for (size_t i = 0; i < step.uses.size(); ++i) {
    const Use& use = step.uses[i];
    if (IsMemory(use.object->name.kind) && use.access != Access::kNames)
      recorded.uses[i].unordered = ContentHistory(use).conflicts.Find(step, use.access);
  }
  const SourceTraits traits = effects.kind == EffectKind::kLaunch ? TraitsOfLaunch(call, step) : SourceTraits{};
  const bool opaque = IsOpaque(call, effects);
  if (opaque || traits.prints || traits.has_variables) {
    recorded.outside = thread.outside.Find(step, Access::kWrites);
    recorded.comes_after = std::exchange(thread.last_outside, call.number);
  }
  if (opaque || follows_opaque) recorded.comes_after = recorded.previous;
  if (opaque) thread.last_opaque = call.number;

  const auto has = [&](Purpose purpose) {
    return std::ranges::count(call.transfers, purpose, &Transfer::purpose) != 0;
  };
  recorded.completion = std::make_shared<Completion>(
      Completion{{call.number, call.function},
                 opaque || traits.prints || effects.kind == EffectKind::kMap || has(Purpose::kDownload),
                 effects.kind == EffectKind::kCopy && has(Purpose::kUpload) && !IsBlocking(call),
                 !effects.shared.empty()});
  if (effects.kind == EffectKind::kCopy && (effects.upload || effects.download))
    recorded.on_host = on_host_.Find(step, Access::kWrites);
}

void RecordedOrder::Add(RecordedCall& recorded, const Step& step) {
  constexpr size_t kMostShowing = 64;
  Track(recorded.call, step, recorded.completion);
  if (!step.command || !recorded.completion) return;
  std::deque<CommandPtr>& showing = threads_[recorded.thread].showing;
  if (recorded.completion->shows || recorded.completion->shares) showing.push_back(step.command);
  while (!showing.empty() && (showing.size() > kMostShowing || showing.front()->complete())) showing.pop_front();
  if (recorded.on_host) NoteCommand(on_host_, step, recorded, Access::kWrites, *recorded.on_host);
  if (recorded.outside)
    NoteCommand(threads_[recorded.thread].outside, step, recorded, Access::kWrites, *recorded.outside);
}

void RecordedOrder::Learn(const CallRecord& call, const Step& step, uint32_t thread) {
  if (call.succeeded()) NoteFlushes(call, step, thread);
  for (const CommandPtr& command : Model::Learn(call, step)) {
    const Tracked* tracked = command->FindPart<Tracked>();
    if (tracked == nullptr || !tracked->completion) continue;
    Completion& completion = *tracked->completion;
    completion.known = true;
    completion.flushed = tracked->flushed_by(thread);
    if (!IsBlocking(call) && !(completion.shows && threads_.size() == 1 && IsStatusPoll(call))) continue;
    completion.wait = {call.number, call.function};
    completion.thread = thread;
    // Garbage collectors wait for the events of writes at no fixed place.
    const bool anywhere = call.function == Function::kWaitForEvents &&
                          (!IsLaunch(completion.command.function) || std::ranges::count(step.waits, command) == 0);
    const bool frees_memory = (completion.shares || (completion.uploads && !knows_sources_)) && !anywhere;
    if (!completion.shows && !frees_memory) continue;
    std::deque<CompletionPtr>& awaited = threads_[thread].awaited;
    while (!awaited.empty() && awaited.front()->matched && awaited.front()->counterpart.expired()) awaited.pop_front();
    awaited.push_back(tracked->completion);
  }
  if (!FreesSvm(call.info()) || step.uses.empty()) return;
  ContentHistory(step.uses.back()).conflicts.FindUnfinished([](const Conflicts::Entry& user) {
    if (const CompletionPtr& completion = user.command->Part<Tracked>().completion) completion->freed_early = true;
    return false;
  });
}

}  // namespace cltape
