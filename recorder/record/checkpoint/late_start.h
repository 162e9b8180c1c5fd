// Follows a program until the launch at which its recording is to start, waits until nothing runs, and writes a
// checkpoint: calls that make the objects again as they are.
#pragma once

#include <condition_variable>
#include <thread>

#include "cltape/recorder.h"
#include "recorder/record/checkpoint/checkpoint_calls.h"
#include "recorder/record/data_recorder.h"
#include "recorder/record/own_commands.h"
#include "recorder/record/threads/recording_mutex.h"

namespace cltape {

// Its methods are called with the recording's lock held.
class LateStart {
 public:
  LateStart(Backend& driver, TraceWriter& writer, DataRecorder& data, const ObjectTable& objects,
            const RecordOptions& options);

  // Before each call; `nested` if that comes from a callback. May let go of the lock. Returns true if it has written
  // the checkpoint, whose calls `last_call` then counts too.
  bool Enter(const Call& call, bool nested, uint64_t& last_call, RecordingLock& lock);

  // After each call that was entered before the start.
  void Leave(const TracedCall& call, Step& step, HeldChunks chunks);

  void BeginCallback() { ++busy_; }
  void EndCallback();

  // The program ends before the start.
  void GiveUp(uint64_t last_call);

 private:
  using Clock = OwnCommands::Clock;

  // Who has to wait at the entry of a call.
  enum class Hold : uint8_t {
    kNobody,
    kNewWork,  // All but what the commands that are under way may need: callbacks, and setting user events.
    kEverybody,
  };
  enum class Outcome : uint8_t { kDone, kDisturbed, kGated, kTimedOut };

  bool Start(uint64_t& last_call, RecordingLock& lock);
  Outcome Drain(Clock::time_point deadline, RecordingLock& lock);
  Outcome ReadMemory(MemoryContents& contents, RecordingLock& lock);
  void WriteCheckpoint(const MemoryContents& contents, uint64_t& last_call);
  void SetHold(Hold hold);

  Backend& driver_;
  TraceWriter& writer_;
  DataRecorder& data_;
  const ObjectTable& objects_;
  const uint64_t launch_;
  const int signal_;
  LiveObjects live_objects_;

  uint64_t launches_ = 0;
  uint64_t entries_ = 0;
  uint64_t busy_ = 0;  // Calls and callbacks that are under way.
  bool signalled_ = false;
  bool started_ = false;
  bool given_up_ = false;
  Clock::duration patience_ = OwnCommands::kPatience;
  Clock::time_point next_try_;

  Hold hold_ = Hold::kNobody;
  std::thread::id starter_;
  std::condition_variable_any changed_;
};

}  // namespace cltape
