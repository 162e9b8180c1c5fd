// Serves a program whose kernel cache holds something else than in the recording: it builds what was loaded then, or
// loads what was built. It is asked only about calls that match no recorded one.
#pragma once

#include "cltape/call.h"
#include "recorder/match/explanation.h"
#include "recorder/match/programs/cached_programs.h"

namespace cltape {

class CachePlayer {
 public:
  CachePlayer(Model& model, const Matcher& matcher) : model_(model), matcher_(matcher) {}

  // How a call that MakesCode() is to end.
  struct Outcome {
    std::optional<ProgramCode> code;  // None if its binary is refused, so that the program builds from source.
    uint64_t unchecked = 0;
  };

  // None if the recording has no such program.
  std::optional<Outcome> Find(const Call& call, const Attempt& attempt, const Match& match);

  // Gives the call that outcome, and ends its step. Returns its program; null if it was refused.
  ObjectPtr Serve(Call& call, CallRecord& record, Step& step, const Outcome& outcome);

  // Answers a query that only the other way of loading makes. False if it can't.
  bool Answer(Call& call, const CallRecord& record, const Step& step);

  // Whether Answer() must have this query: the binaries have to be of the sizes that it gave.
  static bool OwesAnswer(const CallRecord& record, const Step& step);

  // For a query that has just got its recorded answer.
  void Answered(const Call& call, const RecordedCall& query) const;

  // A rule has let other code pass for the recorded one. The program must not keep the recorded binaries as those of
  // its own.
  void NoteChangedCode() { changed_code_ = true; }

  // Says what a cache has to do with a call that Find() did not find.
  void Explain(const Attempt& attempt, const Match& match, const Explainer& explainer, Explanation& explanation);

 private:
  const CachedPrograms& programs() const;
  std::optional<Outcome> FindBinary(const Call& call);
  std::optional<Outcome> FindKnown(const std::vector<std::string>& binaries);
  std::optional<Outcome> FindStep(const Attempt& attempt);
  const CachedProgram* CachedAs(const Object& program) const;
  bool AnswerForProgram(Call& call, const CallRecord& record, Object& program) const;
  bool AnswerForDevice(Call& call, const CallRecord& record, const Object& subject) const;
  void HandedOut(const Call& call, const std::vector<Data>& binaries, const Data* origin) const;

  bool changed_code_ = false;
  Model& model_;
  const Matcher& matcher_;
  std::unordered_map<Digest, size_t> next_step_;  // By CodeBefore(). Programs mostly come in their recorded order.
  size_t next_binary_ = 0;
};

}  // namespace cltape
