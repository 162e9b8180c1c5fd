// Gives a live call a recorded outcome: the status, new handles, pointers and answers.
#pragma once

#include "recorder/match/matcher.h"
#include "recorder/record/programs/binary_origins.h"
#include "recorder/replay/replay_memory.h"

namespace cltape {

// Makes the event that a command has asked for, unless it has one. Call it before the step ends.
void ServeOwnEvent(Call& call, CallRecord& record, ObjectTable& objects);

class RecordedOutcome {
 public:
  RecordedOutcome(Call& call, CallRecord& record, const Step& step, const RecordedCall& recorded, ObjectTable& objects,
                  Matcher& matcher)
      : call_(call), record_(record), step_(step), recorded_(recorded), objects_(objects), matcher_(matcher) {}

  // Sets the outcome in the call and in its record, and writes the outputs. The program may ask for a
  // recorded answer with more or less room than it did then.
  void Serve(BinaryOrigins& binaries);

  // Call it once the model has the new objects: gives them their handles or SVM, and the driver's recorded description.
  void Settle();

 private:
  Value Translate(const Value& value);
  Value Known(ObjectName recorded);
  void ServeResult();
  void ServeAnswer(size_t position, BinaryOrigins& binaries);
  std::string AnswerBytes(const Value& answer, const QueryInfo& query) const;

  Call& call_;
  CallRecord& record_;
  const Step& step_;
  const RecordedCall& recorded_;
  ObjectTable& objects_;
  Matcher& matcher_;
  std::vector<std::pair<ObjectName, ObjectName>> made_;  // New objects: live name, recorded name.
  std::shared_ptr<Pages> svm_;
};

}  // namespace cltape
