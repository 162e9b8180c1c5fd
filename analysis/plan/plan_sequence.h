// The actions of a plan as they are added, with a model of the calls among them, and the waits that it makes up.
#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <set>
#include <utility>

#include "analysis/plan/plan.h"
#include "model/state/model.h"

namespace cltape::plan {

inline constexpr std::string_view kNeverArrived = "of reads and maps that the program never saw arrive";

// For a call that the trace can't mean, and for one that can't be made again.
[[noreturn]] void Contradiction(const CallRecord& call, std::string_view what);
[[noreturn]] void Unsupported(const CallRecord& call, std::string_view why);

template <typename Key>
Value& ArgumentOf(CallRecord& call, Key key) {
  return call.arguments[call.info().Position(key)];
}

// The numbers that are not given are 0, and the pointers null.
Call MadeUp(uint64_t number, Function function, std::initializer_list<std::pair<Param, Value>> arguments);

// A blocking write or read of a place in an object, with its bytes packed in `block`.
Call OwnTransfer(uint64_t number, ObjectName queue, const Memory& memory, const Region& place, Area block, bool writes);

class Sequence {
 public:
  Sequence();

  const Model& model() const { return model_; }
  std::optional<Action> Take();
  void Add(Action action) { actions_.push_back(std::move(action)); }

  // Adds a call. `accepted` runs before the commands that the call waits for count as complete.
  Step Run(Call call, const std::function<void(const Step&)>& accepted = {});

  // The number for made-up calls.
  void Serve(uint64_t call) { number_ = call; }
  uint64_t number() const { return number_; }

  Area NewArea() { return *areas_.insert(++last_area_).first; }
  Area NewBlock(uint64_t size, bool marked = false);
  void Close(Area area);
  bool IsOpen(Area area) const { return areas_.contains(area); }

  // Runs `then` once the command has ended. `bytes` is the host memory that is held until then.
  void After(const CommandPtr& command, uint64_t bytes, std::function<void()> then);

  // The same for a check of so many bytes, which count as omitted if the command never ends.
  void Await(const CommandPtr& command, uint64_t bytes, std::function<void()> check);
  uint64_t held_bytes() const { return held_bytes_; }
  uint64_t OldestPending() const { return pending_.empty() ? number_ : pending_.begin()->first; }

  // Drops what waits for commands that will never end.
  void Abandon();

  // Has a command give an event, with a reference that Release() drops.
  ObjectName AskForEvent(Call& command);
  void Retain(ObjectName event);
  void Release(ObjectName event);

  // Waits now, or else when the user events before it have been set.
  void WaitFor(ObjectName event);
  void ResumeWaits();

  // False if that could never return, or the queue is gone.
  bool Finish(const ObjectPtr& queue);
  void FinishAll();

 private:
  struct Pending {
    CommandPtr command;
    uint64_t bytes;
    std::function<void()> then;
  };

  Model model_;
  std::deque<Action> actions_;
  std::multimap<uint64_t, Pending> pending_;  // By the command's call.
  std::map<ObjectName, ObjectPtr> queues_;
  std::vector<ObjectName> gated_waits_;
  std::set<Area> areas_;
  Area last_area_ = 0;
  uint64_t last_event_ = kMadeUpEvents;
  uint64_t number_ = 0;
  uint64_t held_bytes_ = 0;
  uint64_t awaited_bytes_ = 0;
};

}  // namespace cltape::plan
