// Replays a steady loop without the cost of matching. Once a long run of arguments, launches, flushes and finishes
// has matched, on the same objects, each further one is compared with the next recorded call, byte for byte, and the
// models are left alone. When that ends, the last call of each kind is matched as usual, which brings both models to
// the same state again.
#pragma once

#include <list>

#include "cltape/call.h"
#include "script.h"

namespace cltape {

class Lockstep {
 public:
  // Such calls in a row, before any is taken; and how many kinds of them a loop can have.
  static constexpr size_t kRun = 32;
  static constexpr size_t kMaxKinds = 128;

  // Calls that are equal, but for the bytes of a kernel argument.
  struct Kind {
    Call call;                           // This run's last one, with its pointers into `pointed`.
    std::vector<std::string> pointed{};  // For each parameter.
    TracedCall recorded{};               // Its counterpart.
    std::string form{};                  // That one's StoredForm, without the bytes that may vary.
    size_t varying = 0;                  // How many may.
    uint32_t thread = 0;
    bool skipped = false;  // The models have not seen the last one.
  };

  // For a call that was matched in every byte, and whose step has ended.
  void Learn(const Call& call, const Step& step, const RecordedCall& recorded);

  // For any other call, once the models have caught up.
  void Forget();

  // The next recorded call, if Take() would accept its like. Null if there are others that the script has read.
  const PlainCall* Expected(Script& script);

  // Skips the next recorded call if this is the same.
  bool Take(const Call& call, Script& script);

  bool behind() const { return behind_; }

  // Has the script read the last skipped call of each kind, and returns those kinds, in order, to be matched.
  std::list<Kind> CatchUp(Script& script);

 private:
  bool Pair(const Step& step, const RecordedCall& recorded);

  std::list<Kind> kinds_;  // The one that came last is last.
  std::list<Kind>::iterator expected_;
  std::map<const Object*, ObjectName> recorded_names_;
  std::map<ObjectName, const Object*> live_objects_;
  size_t run_ = 0;
  bool behind_ = false;
};

}  // namespace cltape
