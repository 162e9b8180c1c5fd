// How calls are matched without a common order or common names.
//
// Each object carries a hash of its history: of the call that made it, and of every call that has changed
// it since. A call's key is a hash of its arguments and of the histories of the objects that it uses. Two
// runs that do the same to each object therefore give the same keys, however their threads interleave,
// and objects that were made alike have the same history until a call tells them apart.
//
// A key has nothing of how a command is ordered or waited for; see order/.
//
// Data and kernel argument values are not in a key, because rules can leave parts of them unchecked.
// They are compared apart, and the histories of both runs then take in the recorded call's id.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "cltape/data.h"
#include "model/state/model.h"
#include "recorder/match/order/conflicts.h"
#include "recorder/match/programs/program_code.h"

namespace cltape {

struct RecordedCall;
using RecordedPtr = std::shared_ptr<RecordedCall>;

class Hasher {
 public:
  Hasher& Add(uint64_t word) {
    if (size_ == words_.size()) Condense();
    words_[size_++] = word;
    return *this;
  }
  Hasher& Add(const Digest& digest) { return Add(digest.low).Add(digest.high); }
  Hasher& Add(std::string_view bytes) { return Add(Hash(bytes)); }
  Hasher& Add(const Data& data);
  Digest Finish() const;

 private:
  void Condense();

  std::array<uint64_t, 48> words_;
  size_t size_ = 0;
};

// The commands that one recorded thread put on one queue. They only tell which of several calls is likeliest.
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

  CallName writer;      // The recorded call that gave it that state.
  Conflicts conflicts;  // Of memory.

  std::shared_ptr<bool> shared;               // Of a queue: whether it has several lanes in the recording.
  std::vector<Lane> lanes;                    // Of a queue.
  std::map<uint64_t, RecordedPtr> arguments;  // Of a kernel: the calls that set them.
  ProgramCode code;                           // Of a program.
  bool respaced = false;                      // Its source differs from the recorded one in comments or spacing.
  std::vector<void*> devices;                 // Of a context, if its call has named them.
};

History& HistoryOf(Object& object);

// Makes that all of a program's history.
void SetCode(Object& program, const ProgramCode& code);

// The code of the programs that a step names.
CodeOfPrograms CodeIn(const Step& step);

// The history of the bytes that a use touches: for a sub-buffer, that of its buffer.
History& ContentHistory(const Use& use);

// For a step that has ended.
void NoteCommand(Conflicts& conflicts, const Step& step, const RecordedCall& recorded, Access access,
                 const Unordered& unordered);

// Whether a call is matched one to one. The others are looked up.
bool IsOrdered(const CallRecord& call);

struct Keys {
  Digest shape;  // The call, and what its objects were made as.
  Digest key;    // Also what has happened to them since.
  Digest value;  // Of a kernel argument: its size, and the objects that it names.

  // Its wait list is valid, so the events of commands in that only give an order.
  bool plain_waits = false;
  bool Counts(const Use& use) const {
    return !plain_waits || use.object->name.kind != ObjectKind::kEvent || !use.object->parent;
  }
};
Keys KeysOf(const CallRecord& call, const Step& step);

// The parameter says only when the command runs, or who learns of its end.
bool IsOnlyOrder(const CallRecord& call, const ParameterInfo& parameter, const Keys& keys);

// A valid flush, wait, marker or barrier with no user event. A program may add these, or leave them out.
bool IsPlainWait(const CallRecord& call, const Step& step, const Keys& keys);

// It sets an argument or other setting of a kernel. What counts is the launch.
inline bool SetsKernel(const FunctionInfo& info) {
  return info.category == Category::kSetting && info.Has(Param::kKernel);
}
uint64_t SettingOf(const CallRecord& call);  // Its place in History::arguments.

// The key of a call that is looked up. With `form`, how the answer is asked for counts too; with `epoch`,
// so does whatever of the object's state the answer depends on.
struct QueryKeyParts {
  bool form = true;
  bool epoch = true;
};
Digest QueryKey(const CallRecord& call, const Step& step, QueryKeyParts parts = {});

// The queue in whose lanes this call stands; null if there is none.
inline Object* LaneQueue(const CallRecord& call, const Step& step) {
  return call.info().category == Category::kCommand ? step.queue.get() : nullptr;
}

// Takes a matched call into the histories of a step that has ended.
void Advance(const CallRecord& call, const Step& step, const RecordedPtr& recorded, uint64_t owner);

// The objects in a call's result and outputs, in order.
std::vector<ObjectName> ResultObjects(const CallRecord& call);

}  // namespace cltape
