// Compares one process from each of two traces, by treating the second as a program that replays the first.
#pragma once

#include <unordered_set>

#include "cltape/comparison.h"
#include "recorder/compare/varying_bytes.h"
#include "recorder/match/explanation.h"
#include "recorder/match/queries/lookup.h"

namespace cltape {

// Counts a difference, and lists it if there is room.
void AddDifference(Comparison& result, Difference difference, const Explanation& explanation);

class ProcessComparison {
 public:
  ProcessComparison(RecordedProcess& first, RecordedProcess& second, Comparison& result);

  // Adds to the result. Returns how many calls were matched.
  uint64_t Run();

 private:
  void UnpinEnded();
  bool PlayNext(bool last_try);
  bool Play(const RecordedPtr& call, bool last_try);
  bool PlayOrdered(const RecordedPtr& call, Step& step, bool last_try);
  bool PlayLookup(const RecordedPtr& call, Step& step);
  void Learn(const RecordedCall& call, const Step& step);
  void CompareOutcomes(const RecordedCall& first, const RecordedCall& second);
  void CompareDownloads(const RecordedCall& first, const RecordedCall& second);
  void Add(Difference::Kind kind, const Explanation& explanation, uint64_t second_call);

  RecordedProcess& first_;
  RecordedProcess& second_;
  Comparison& result_;
  VaryingBytes varying_{result_};
  Model model_;
  Matcher matcher_;
  Explainer explainer_;
  Lookup lookup_;
  std::map<uint32_t, std::deque<RecordedPtr>> held_;   // The second's unplayed calls, by thread.
  std::unordered_set<ObjectName> unborn_;              // Objects that those calls will create.
  std::unordered_map<RecordedPtr, ObjectPtr> pinned_;  // Events kept until their callbacks end.
  std::vector<RecordedPtr> fired_;
  uint64_t matched_ = 0;
  bool stopped_ = false;
};

}  // namespace cltape
