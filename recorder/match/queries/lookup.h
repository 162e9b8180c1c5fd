// Picks the recorded answer to a query. Answers that change are given in their recorded order, and the
// last one for ever after, so that it doesn't matter how often a program asks.
#pragma once

#include "recorder/match/matcher.h"

namespace cltape {

class Lookup {
 public:
  explicit Lookup(Matcher& matcher) : matcher_(matcher) {}

  // Null if the question is not in the recorded process, as far as it can be read now.
  const Series* Find(const CallRecord& call, const Step& step) const;

  struct Answer {
    RecordedPtr recorded;
    bool never_ends = false;  // A poll past the last recorded one, of an event that was still running.
  };
  Answer Next(const Series& series, const CallRecord& call, const Step& step);

 private:
  struct Cursor {
    size_t run = 0;
    uint64_t used = 0;
  };
  struct Cursors {
    std::map<uint64_t, Cursor> of;  // By Series::id.
  };

  Matcher& matcher_;
  Cursors without_subject_;
};

}  // namespace cltape
