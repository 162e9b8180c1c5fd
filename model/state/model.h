// Follows what calls mean. It works on CallRecords, so it serves a live program and a trace alike.
//
//   Step step = model.Begin(call);   // as the call is entered
//   model.End(call, step);           // when it has its outcome
//   for (const CommandPtr& command : Model::Learn(call, step)) ...
//
// Not thread-safe, but calls may overlap: others can begin and end between Begin and End.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/effects/rules.h"
#include "model/state/object_table.h"

namespace cltape {

struct Use {
  ObjectPtr object;
  Access access = Access::kNames;
  int position = -1;      // Of the parameter that names it; -1 if a kernel or a command buffer has it.
  bool adopts = false;    // The object is foreign, and this is the first that the model sees of it.
  uint32_t argument = 0;  // Of a launched kernel: the index of the argument, or with `indirect`, of the pointer.
  bool indirect = false;  // The kernel got it through clSetKernelExecInfo.
  const KernelObject* kernel = nullptr;  // Whose argument it is. Null for a copy or a fill in a command buffer.
};

// One call's part in the model.
struct Step {
  std::vector<Use> uses;            // In the order of the parameters, then of a launched kernel's arguments.
  ObjectPtr queue;                  // Of a command or a wait.
  std::vector<CommandPtr> implied;  // What the queue puts before it.
  std::vector<CommandPtr> waits;    // The commands of its event list.

  std::map<ObjectName, size_t> first_uses;  // For Find() in a long list; it leaves out the first few uses.

  // Set by End.
  CommandPtr command;
  std::vector<ObjectPtr> created;  // Also those that a query found.
  std::vector<ObjectPtr> destroyed;

  // The first object that a parameter names; null if there is none.
  const ObjectPtr& Named(const CallRecord& call, Param param) const {
    if (const int position = call.info().Position(param); position >= 0) {
      for (const Use& use : uses) {
        if (use.position == position) return use.object;
      }
    }
    return NoObject();
  }
  const ObjectPtr& Find(ObjectName name) const;
  const ObjectPtr& subject() const;  // The first of all.

  // All that a parameter names.
  std::vector<ObjectPtr> AllNamed(const CallRecord& call, Param param) const;

  void Add(Use use);

  // It waits for a user event that has not been set.
  bool gated() const;

  // That command is complete, or this call is ordered after it.
  bool Follows(const Command& earlier) const { return earlier.Precedes(implied) || earlier.Precedes(waits); }
};

bool IsBlocking(const CallRecord& call);

// It waits for every earlier command of its queue, even if that is out of order.
bool FollowsWholeQueue(const CallRecord& call);

bool AsksForDeviceAddress(const CallRecord& call);

// The status that a call for CL_EVENT_COMMAND_EXECUTION_STATUS returned.
bool IsStatusPoll(const CallRecord& call);
std::optional<cl_int> PolledStatus(const CallRecord& call);

class Model {
 public:
  ObjectTable& objects() { return objects_; }
  const ObjectTable& objects() const { return objects_; }
  std::string Label(ObjectName name) const { return objects_.Label(name); }

  // Changes nothing. A name that the model doesn't know is a foreign object, which End adopts if the
  // call succeeds.
  Step Begin(const CallRecord& call) const;

  // Applies the call. It may be repeated for one that is not a command, if it only adds results.
  void End(const CallRecord& call, Step& step);

  // For the callback of a link that has not returned yet: it is the first to see the new program.
  void NameLinkedProgram(CallRecord& call, Step& step, void* handle);
  // Pins and returns the object that the call's callback will be given. Null if the call is yet to create that.
  static ObjectPtr PinForCallback(const CallRecord& call, const Step& step);

  // Marks as complete what the call's outcome lets the program know to be, and returns those
  // commands that were not yet, earliest first.
  static std::vector<CommandPtr> Learn(const CallRecord& call, const Step& step);

 private:
  void AddResult(const CallRecord& call, Step& step, const Value& value);
  void Apply(const CallRecord& call, Step& step);

  ObjectTable objects_;
};

}  // namespace cltape
