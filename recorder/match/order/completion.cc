#include "recorder/match/order/completion.h"

namespace cltape {

const std::shared_ptr<Flushes>& FlushesOf(Object& queue) {
  auto& flushes = queue.Part<std::shared_ptr<Flushes>>();
  if (!flushes) flushes = std::make_shared<Flushes>();
  return flushes;
}

void Track(const CallRecord& call, const Step& step, CompletionPtr completion) {
  if (!step.command || !step.queue) return;
  const std::shared_ptr<Flushes>& flushes = FlushesOf(*step.queue);
  step.command->Part<Tracked>() = {std::move(completion), flushes, ++flushes->enqueued, call.function};
}

// The specification has blocking calls and the release of a queue flush it too.
void NoteFlushes(const CallRecord& call, const Step& step, uint64_t thread) {
  const bool flushes = call.function == Function::kFlush;
  if (!flushes && !IsBlocking(call) && call.function != Function::kReleaseCommandQueue) return;
  const auto flush = [&](const ObjectPtr& queue) {
    if (As<QueueObject>(queue) == nullptr) return;
    Flushes& counts = *FlushesOf(*queue);
    counts.flushed = counts.enqueued;
    if (!flushes) return;
    counts.by_flush = counts.enqueued;
    counts.flusher = thread;
  };
  flush(step.queue ? step.queue : step.subject());
  for (size_t i = 0; call.function == Function::kWaitForEvents && i < step.uses.size(); ++i)
    flush(step.uses[i].object->parent);
}

}  // namespace cltape
