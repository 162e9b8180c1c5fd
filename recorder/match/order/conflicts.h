// The commands on one piece of memory that a later command may have to follow.
#pragma once

#include <functional>

#include "cltape/digest.h"
#include "model/state/model.h"

namespace cltape {

// A call of the recording, for a message.
struct CallName {
  uint64_t number = 0;
  Function function = {};
};
std::string ToString(CallName call);  // call 14 (clFinish)

// The conflicting commands that a recorded command was not ordered after. A replay must follow all others.
struct Unordered {
  bool none() const { return ids.empty() && !cut_short; }

  std::vector<Digest> ids;
  uint64_t oldest = 0;     // Calls before this one were not looked at,
  bool cut_short = false;  // because there were too many, and not because they came before one that it follows.
};

class Conflicts {
 public:
  struct Entry {
    CommandPtr command;
    ObjectName queue;
    Digest id;
    CallName call;
    bool follows_all = false;  // A write that is ordered after all before it.
  };

  // Both are for a step that has not ended.
  Unordered Find(const Step& step, Access access) const;
  // One that the step must follow and doesn't; null if there is none.
  const Entry* FindLack(const Step& step, Access access, const Unordered& allowed, uint64_t recorded_call) const;

  void Add(Entry entry, Access access, bool in_order);

  // Null if all are known to have ended.
  const Entry* FindUnfinished(const std::function<bool(const Entry&)>& counts) const;

 private:
  std::vector<Entry> writes_;
  std::vector<Entry> reads_;  // Since the last write that follows all.
};

}  // namespace cltape
