// Waits, flushes and markers are not matched one to one. What they achieved in the recording is kept with each
// command, and a replay must achieve as much.
#pragma once

#include "recorder/match/order/conflicts.h"

namespace cltape {

// How the recorded program came to know that a command had ended.
struct Completion {
  CallName command;
  bool shows = false;  // It brings something to the host: bytes, text, or what cltape can't see.
  bool uploads = false;
  bool shares = false;  // It uses memory that the host can change with no call.

  bool known = false;        // By a wait or a poll, as far as the trace has been read.
  CallName wait;             // None if it was a poll, unless that brought a result to a program with one thread.
  uint32_t thread = 0;       // That of the wait.
  bool flushed = false;      // That thread had called clFlush for it.
  bool freed_early = false;  // Its SVM was freed before that.

  // In this run.
  bool matched = false;
  bool watched = false;  // Any early use of its bytes would be noticed.
  std::weak_ptr<Command> counterpart;
  uint64_t counterparts_thread = 0;
};
using CompletionPtr = std::shared_ptr<Completion>;

// Of a queue. Commands are counted from 1.
struct Flushes {
  uint64_t enqueued = 0;
  uint64_t flushed = 0;  // By any call that does.
  uint64_t by_flush = 0;
  uint64_t flusher = 0;  // The thread of that clFlush.
};
const std::shared_ptr<Flushes>& FlushesOf(Object& queue);

// Kept with each command of either run.
struct Tracked {
  bool flushed() const { return queue->flushed >= position; }
  bool flushed_by(uint64_t thread) const { return queue->by_flush >= position && queue->flusher == thread; }

  CompletionPtr completion;  // Null for a marker.
  std::shared_ptr<Flushes> queue;
  uint64_t position = 0;
  Function function = {};
};

// Null for no event, and for a user event.
inline const Tracked* TrackedOf(const EventObject* event) {
  return event != nullptr && event->command ? event->command->FindPart<Tracked>() : nullptr;
}

// For a step that has ended.
void Track(const CallRecord& call, const Step& step, CompletionPtr completion);
void NoteFlushes(const CallRecord& call, const Step& step, uint64_t thread);

}  // namespace cltape
