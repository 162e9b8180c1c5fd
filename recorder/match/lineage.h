// How calls are matched without a common order or common names.
//
// Each object carries a hash of its history: of the call that made it, and of every call that has changed
// it since. A call's key is a hash of its arguments and of the histories of the objects that it uses. Two
// runs that do the same to each object therefore give the same keys, however their threads interleave,
// and objects that were made alike have the same history until a call tells them apart.
//
// Data and kernel argument values are not in a key, because rules can leave parts of them unchecked.
// They are compared apart, and the histories of both runs then take in the recorded call's id.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "cltape/data.h"
#include "model/state/model.h"
#include "recorder/match/programs/program_code.h"

namespace cltape {

struct RecordedCall;
using RecordedPtr = std::shared_ptr<RecordedCall>;

class Hasher {
 public:
  Hasher& Add(uint64_t word);
  Hasher& Add(const Digest& digest) { return Add(digest.low).Add(digest.high); }
  Hasher& Add(std::string_view bytes) { return Add(Hash(bytes)); }
  Hasher& Add(const Data& data);
  Digest Finish() const;

 private:
  std::array<uint64_t, 48> words_;
  size_t size_ = 0;
};

// The commands that one recorded thread put on one queue. A queue with one lane keeps its order.
struct Lane {
  Digest tip;  // A hash of its calls so far.
  uint32_t recorded_thread = 0;
  uint64_t owner = 0;  // The thread of this run that last added to it.
};

// Kept with each object.
struct History {
  Digest birth;
  Digest state;
  Digest readers;  // The sum over the calls that have read this state: they commute, and a write needs all.

  // Of memory: the last command that wrote it, and the last on each queue that has read it since.
  std::vector<std::pair<ObjectName, CommandPtr>> last_commands;
  bool starts_with_write = false;

  std::shared_ptr<bool> shared;               // Of a queue: whether it has several lanes in the recording.
  bool flushed = false;                       // Its last call was a flush.
  std::vector<Lane> lanes;                    // Of a queue.
  std::map<uint64_t, RecordedPtr> arguments;  // Of a kernel: the calls that set them.
  ProgramCode code;                           // Of a program.
};

History& HistoryOf(Object& object);

// Makes that all of a program's history.
void SetCode(Object& program, const ProgramCode& code);

// The code of the programs that a step names.
CodeOfPrograms CodeIn(const Step& step);

// The history of the bytes that a use touches: for a sub-buffer, that of its buffer.
History& ContentHistory(const Use& use);

// The commands that a use must not overlap, with their queues.
std::span<const std::pair<ObjectName, CommandPtr>> Conflicts(const Use& use);

// Whether a call is matched one to one. The others are looked up.
bool IsOrdered(const CallRecord& call);

struct Keys {
  Digest shape;  // The call, and what its objects were made as.
  Digest key;    // Also what has happened to them since.
  Digest value;  // Of a kernel argument: its size, and the objects that it names.
};
Keys KeysOf(const CallRecord& call, const Step& step);

// The key of a call that is looked up. With `form`, how the answer is asked for counts too; with `epoch`,
// so does whatever of the object's state the answer depends on.
struct QueryKeyParts {
  bool form = true;
  bool epoch = true;
};
Digest QueryKey(const CallRecord& call, const Step& step, QueryKeyParts parts = {});

// The queue whose lanes order this call; null if none does.
Object* LaneQueue(const CallRecord& call, const Step& step);

// Whether a flush of this queue now needs no counterpart. Programs flush in loops that run as long as the
// device takes, and on a shared queue, which flushes come in a row depends on the threads' timing.
inline bool IsFreeFlush(const History& queue) { return queue.flushed || (queue.shared && *queue.shared); }

// Takes a matched call into the histories of a step that has ended.
void Advance(const CallRecord& call, const Step& step, const RecordedPtr& recorded, uint64_t owner);

// The objects in a call's result and outputs, in order.
std::vector<ObjectName> ResultObjects(const CallRecord& call);

}  // namespace cltape
