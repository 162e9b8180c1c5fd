// Replays a steady loop without the cost of matching. Once a long run of arguments, launches, flushes and finishes
// has matched, on the same objects, each further one is compared with the next recorded call, byte for byte. The
// histories of both runs take it in just as matching would have them do, so no later verdict depends on what was
// skipped. The models are left alone until the loop ends, and then need only the last call of each kind.
#pragma once

#include <list>

#include "cltape/call.h"
#include "matcher.h"

namespace cltape {

class Lockstep {
 public:
  // Such calls in a row, before any is taken; and how many kinds of them a loop can have.
  static constexpr size_t kRun = 32;
  static constexpr size_t kMaxKinds = 128;

  // Calls that are equal, but for the bytes of a kernel argument.
  struct Kind {
    Call call;                           // This run's, with its pointers into `pointed`.
    std::vector<std::string> pointed{};  // For each parameter.
    CallRecord record{};                 // The same, decoded.
    Step step{};                         // Only its objects.
    RecordedPtr recorded{};              // The last counterpart.
    Step recorded_step{};
    std::string form{};    // That one's StoredForm, without the bytes that may vary.
    size_t varying = 0;    // How many may.
    bool skipped = false;  // The models have not seen the last one.
  };

  explicit Lockstep(Matcher& matcher) : matcher_(matcher) {}

  // For a call that was matched in every byte, and whose step has ended.
  void Learn(const Call& call, const CallRecord& record, const Step& step, const RecordedCall& recorded);

  // For any other call, once the models have caught up.
  void Forget();

  // The next recorded call, if Take() would accept its like. Null if there are others that the script has read.
  const PlainCall* Expected();

  // Skips the next recorded call if this is the same.
  bool Take(const Call& call, uint64_t thread);

  bool behind() const { return behind_; }

  // Brings the script's model up to date, and returns the calls that do so for this run's.
  std::vector<CallRecord> CatchUp();

 private:
  bool Pair(const Kind& kind);

  Matcher& matcher_;
  std::list<Kind> kinds_;  // The one that came last is last.
  std::list<Kind>::iterator expected_;
  std::map<const History*, const History*> counterparts_;  // Of either run, in the other.
  size_t run_ = 0;
  bool behind_ = false;
};

}  // namespace cltape
