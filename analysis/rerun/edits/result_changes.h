// Compares the results of a rerun that has edits with those of one that has none.
//
//   ResultComparison results;
//   Rerun(trace, target, results.WatchEdited(options));
//   Rerun(trace, target, results.WatchBaseline(options));
//   if (results.changes().changed == 0) ...
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analysis/rerun/rerun.h"

namespace cltape {

struct ResultChanges {
  // Some results, and the first of them.
  struct Tally {
    uint64_t count = 0;
    std::optional<RerunFinding> first;
  };

  uint64_t compared = 0;  // The results that both runs have.

  // In any bit, but for a NaN's. `recorded` has the baseline's value; a finding whose bytes were not kept has no count.
  Tally changed;

  // Differences from the recording that only the baseline has, and that only the edited run has.
  Tally gone;
  Tally added;

  bool printed_changed = false;  // The lines that kernels print, in any order.
};

class ResultComparison {
 public:
  // The results must not outlive this. The second is without the edits.
  RerunOptions WatchEdited(RerunOptions options);
  RerunOptions WatchBaseline(RerunOptions options);

  const ResultChanges& changes() const { return changes_; }

 private:
  // A process, a call, an object, and how many of the call's results were of that object before.
  using Key = std::tuple<size_t, uint64_t, ObjectName, uint64_t>;

  struct EditedResult {
    std::vector<Digest> pieces;
    ElementType type;
    uint64_t unwritten_bytes = 0;
    std::optional<RerunFinding> difference;
  };

  Key NextKey(size_t process, const plan::Check& check);
  void Keep(size_t process, const plan::Check& check, const rerun::Resources& memory, const rerun::Verdict& verdict);
  void Compare(size_t process, const plan::Check& check, const rerun::Resources& memory, const rerun::Verdict& verdict);
  std::optional<RerunFinding> ChangeOf(const EditedResult& edited, const plan::Check& check,
                                       const rerun::Resources& memory, RerunFinding change) const;

  std::map<Key, uint64_t> seen_;  // In the run at hand.
  std::map<Key, EditedResult> edited_;
  std::unordered_map<Digest, std::string> kept_;  // Pieces of the edited run that are not as recorded.
  uint64_t kept_bytes_ = 0;
  std::map<size_t, Digest> printed_;  // By process.
  ResultChanges changes_;
};

}  // namespace cltape
