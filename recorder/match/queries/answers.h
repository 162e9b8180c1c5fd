// The recorded outcomes of the calls that are looked up and not matched in order: queries, and retains
// and releases that went wrong.
#pragma once

#include <map>
#include <unordered_map>

#include "recorder/match/recorded_call.h"

namespace cltape {

// What one question about one object was answered, in order. Only answers that can change make more than
// one run.
struct Series {
  struct Run {
    RecordedPtr answer;
    uint64_t count = 1;
  };
  uint64_t id = 0;  // Unlike its address, never used again.
  std::vector<Run> runs;
};

// Whether a retain or a release is one that the model can answer: of an object that the program holds.
bool IsPlainReferenceChange(const CallRecord& call, const Step& step);

bool AnswerChanges(const CallRecord& call);

class Answers {
 public:
  // `step` must not have ended. `make` gives the call as it is kept; it is called only for a new answer.
  void Add(const TracedCall& call, const Step& step, const std::function<RecordedPtr()>& make);

  // The series for this key about `subject`, or if there is none and `any_subject`, about an object alike.
  const Series* Find(const Digest& key, ObjectName subject, bool any_subject) const;

  // Drops what is known of an object. The first of several alike still answers for the others, but for an event.
  void Forget(ObjectName subject);

 private:
  struct Subjects {
    const Series* first = nullptr;
    std::map<ObjectName, Series> series;
  };
  std::unordered_map<Digest, Subjects> table_;
  std::unordered_map<ObjectName, std::vector<Digest>> keys_of_;
  uint64_t last_id_ = 0;
};

}  // namespace cltape
