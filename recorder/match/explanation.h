// Says why a call doesn't match: the fact, the place and the next step.
#pragma once

#include "cltape/format.h"
#include "recorder/match/matcher.h"

namespace cltape {

struct Explanation {
  uint64_t call = 0;               // The recorded call that it is about, or 0.
  std::string headline;            // call 14, clSetKernelArg(kernel#1 "saxpy", index 0)
  std::vector<std::string> lines;  // The two values, and the recorded calls around.
  std::string rule;                // The narrowest that would accept it; empty if none would.
  std::string subject;             // What the rule leaves unchecked: "this argument".
  bool only_bytes = false;         // Nothing differs but bytes of an argument or an upload.

  bool edited_code = false;  // Source, IL or build options differ.
  std::string places = {};   // See PlaceLines().

  void Add(std::string_view caption, const std::string& text);

  // The headline after `kind`, and the lines.
  std::string Text(std::string_view kind) const;

  // The same for a replay, with what can be done about it there.
  std::string Report(const ReplayOptions& options, bool lacks_zeroed_heap = false) const;
};

class Explainer {
 public:
  // `objects` are those of this run. They are shown under their recorded names.
  Explainer(const Matcher& matcher, const ObjectTable& objects) : matcher_(matcher), objects_(objects) {}

  // For an attempt that Find did not match.
  Explanation Unmatched(const Attempt& attempt, const Match& match) const;

  Explanation Differs(const RecordedCall& recorded, const CallRecord& now, InputSource& inputs,
                      const InputDifference& difference) const;

  // `why` goes on from the call, as in RunOrder.
  Explanation NeverRecorded(const CallRecord& call, std::string_view why = " is not in the recording") const;

  std::string Now(const CallRecord& call) const;

 private:
  Labeler NowLabel() const;
  RecordedPtr Expected(const Attempt& attempt) const;
  std::optional<Explanation> OtherArguments(const Attempt& attempt, const RecordedCall& recorded) const;
  Explanation OutOfTurn(const Attempt& attempt, const RecordedPtr& expected) const;

  const Matcher& matcher_;
  const ObjectTable& objects_;
};

// With the headline "call 14, clFinish(queue#1)" and `why`. The second adds the recorded calls around it.
Explanation HeadedBy(const RecordedCall& recorded, std::string_view why = {});
Explanation ExplainCall(const RecordedCall& recorded, std::string_view why);

// A recorded call as in a headline, without its number.
std::string FormatRecorded(const RecordedCall& recorded);

}  // namespace cltape
