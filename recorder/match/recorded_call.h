// A call of a trace, with all that matching needs to know about it.
#pragma once

#include <list>
#include <optional>

#include "base/bytes/ranges.h"
#include "cltape/records.h"
#include "recorder/data/content.h"
#include "recorder/match/lineage.h"
#include "recorder/match/order/completion.h"
#include "trace/origin/origin.h"

namespace cltape {

class ProgramText;
class RecordedProcess;

struct RecordedUse {
  ObjectName name;
  ObjectName root;  // The object that owns its bytes.
  Digest birth;
  Digest state;
  Access access = Access::kNames;
  std::optional<Region> region;  // In the root, if the call says exactly.
  bool counts = true;            // See Keys::Counts().
  CallName writer = {};
  Unordered unordered = {};
  bool in_turn = false;  // It runs after all that conflicts with it, and waits for no user event.
};

// How one of the call's inputs is to be compared.
struct InputTerms {
  Region place;  // Of an upload, in its object.
  Ranges unchecked;
  Ranges never_set;  // Those of them that the trace marks, and no rule.
  ObjectName root;   // The object that owns an upload's bytes, if only commands can read them there.
  uint64_t offset_in_root = 0;
};

// One time that the callback which the call registered was run.
struct Firing {
  CallbackBegin begin;
  uint64_t begin_tick = 0;
  uint64_t end_tick = 0;    // 0 until that is read.
  uint64_t after_call = 0;  // It is due once this call is matched.
};

struct RecordedCall {
  RecordedCall(TracedCall&& traced, RecordedProcess* in, uint32_t by)
      : call(std::move(traced)), process(in), thread(by) {}

  TracedCall call;
  RecordedProcess* process = nullptr;
  uint32_t thread = 0;

  Keys keys;
  Digest id;              // The key and the inputs.
  Digest identity;        // Also its place in its lane, whose tip it becomes.
  bool discards = false;  // See Effects.
  bool in_lane = false;
  std::shared_ptr<bool> shares_queue;  // With another thread, as far as the trace has been read.
  std::optional<Digest> lane_before;   // None for the first of a lane.

  // A kernel's setting, or a plain wait that succeeded. It is matched if the program makes it, and otherwise passed by.
  bool spare = false;
  bool may_be_inherited = false;  // It creates an object that an earlier test may have left.
  bool consumed = false;
  uint64_t previous = 0;             // The last call of its thread before it that the program must make.
  uint64_t comes_after = 0;          // One that the program must have made, though they share no object.
  std::optional<Unordered> outside;  // Of a command that prints, or has other effects outside its objects.
  std::optional<Unordered>
      on_host;  // Of a transfer, against the others. Only a run knows whether their memory overlaps.
  bool needs_flushed_event = false;
  std::vector<CompletionPtr> covered;  // Of clSetEventCallback: the results that have arrived when its event ends.
  CompletionPtr completion;            // Of a command that is not spare.

  std::vector<RecordedUse> uses;
  std::vector<std::pair<ObjectName, Digest>> results;  // As ResultObjects, with their births.
  std::vector<RecordedPtr> kernel_arguments;           // Of a launch.
  std::string kernel_name;
  std::shared_ptr<ProgramText> kernel_text;  // Null if the trace lacks it.

  bool launched = false;          // A kernel argument that a launch or a clone has used.
  bool superseded = false;        // One that has been set again since.
  Ranges unchecked_value;         // Of a kernel argument.
  std::vector<InputTerms> terms;  // One for each transfer.
  std::vector<RecordedPtr> feeders;
  bool races = false;  // Nothing orders it after the read of one of them.
  CommandPtr command;  // Until its data has been read.

  std::optional<Transfer> seen;
  std::optional<ProgramCode> code;  // Of its program, if it has made or built one.

  std::vector<std::shared_ptr<Firing>> firings;
  std::vector<std::pair<Digest, std::list<RecordedPtr>::iterator>> listed;  // For RecordedProcess::WithKey().

  // A program with a kernel cache makes these calls or others, as its cache stands. What counts is the code of its
  // kernels.
  bool makes_code() const { return call.returned && MakesCode(call.info()); }
  bool never_owed() const { return may_be_inherited || makes_code(); }
  bool optional() const { return spare || never_owed(); }

  const Transfer* Find(Purpose purpose, uint32_t slot) const {
    for (const Transfer& transfer : call.transfers) {
      if (transfer.purpose == purpose && transfer.slot == slot) return &transfer;
    }
    return nullptr;
  }
};

// Calls visit(use, recorded use) for those that count. The step must have the recorded call's shape.
template <typename Visit>
void ForEachPairOfUses(const Step& step, const RecordedCall& recorded, const Visit& visit) {
  auto was = recorded.uses.begin();
  for (const Use& use : step.uses) {
    if (!recorded.keys.Counts(use)) continue;
    while (was != recorded.uses.end() && !was->counts) ++was;
    if (was == recorded.uses.end()) return;
    visit(use, *was++);
  }
}

}  // namespace cltape
