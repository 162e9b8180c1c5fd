#include "cltape/comparison.h"

#include <tuple>

#include "base/text/text.h"
#include "recorder/compare/process_comparison.h"
#include "recorder/replay/replay.h"

namespace cltape {
namespace {

struct Side {
  std::shared_ptr<const TraceReader> trace;
  std::vector<uint32_t> unpaired;
  std::optional<HashKey> key;  // To hash it with, as the other trace is.

  explicit Side(const std::string& path) : trace(OpenForMatching(path)) {
    for (uint32_t i = 0; i < trace->processes().size(); ++i) unpaired.push_back(i);
  }
  const std::string& program(uint32_t process) const { return trace->processes()[process].program; }
};

// Returns how many calls were matched.
uint64_t PlayPair(const Side& first, uint32_t process, const Side& second, uint32_t partner, const IgnoreRules& rules,
                  bool keeps_order, Comparison& result) {
  const bool no_data = first.trace->header().no_data || second.trace->header().no_data;
  const RecordedProcess::Reading reading =
      no_data ? RecordedProcess::Reading::kHashes : RecordedProcess::Reading::kBytes;
  RecordedProcess a(first.trace, process, rules, reading, first.key);
  RecordedProcess b(second.trace, partner, rules, reading, second.key);
  if (keeps_order) a.KeepOrder();
  return ProcessComparison(a, b, result).Run();
}

// A call with other inputs has either been changed, or has changed places with another. Values that repeat, such as
// random bools, can be taken both ways. So both are tried, and the one that leaves fewer differences counts.
uint64_t ComparePair(const Side& first, uint32_t process, const Side& second, uint32_t partner,
                     const IgnoreRules& rules, Comparison& result) {
  constexpr uint64_t kMostMoved = 1000;  // Each changed call would be looked for in all the rest of the trace.
  Comparison in_order = result;
  const uint64_t matched_in_order = PlayPair(first, process, second, partner, rules, true, in_order);
  const uint64_t changed = in_order.input_differences - result.input_differences;
  const bool same_calls = in_order.call_differences == result.call_differences;
  if (!same_calls || (changed != 0 && changed <= kMostMoved)) {
    const uint64_t matched = PlayPair(first, process, second, partner, rules, false, result);
    if (!same_calls || std::tie(result.call_differences, result.input_differences) <
                           std::tie(in_order.call_differences, in_order.input_differences)) {
      return matched;
    }
  }
  result = std::move(in_order);
  return matched_in_order;
}

// The process of the second trace that is most like this one: by name, then by how it compares.
uint32_t Partner(const Side& first, uint32_t process, const Side& second, const IgnoreRules& rules) {
  std::vector<uint32_t> candidates;
  std::ranges::copy_if(second.unpaired, std::back_inserter(candidates),
                       [&](uint32_t other) { return second.program(other) == first.program(process); });
  if (candidates.empty()) candidates = second.unpaired;
  uint32_t best = candidates[0];
  std::tuple<uint64_t, int64_t, uint64_t> best_score{UINT64_MAX, 0, 0};
  for (size_t i = 0; i < candidates.size() && candidates.size() > 1; ++i) {
    Comparison trial;
    const auto matched = static_cast<int64_t>(ComparePair(first, process, second, candidates[i], rules, trial));
    if (trial.call_differences == 0 && trial.input_differences == 0) return candidates[i];
    const std::tuple score{trial.call_differences, -matched, trial.input_differences};
    if (score < best_score) std::tie(best, best_score) = std::pair{candidates[i], score};
  }
  return best;
}

}  // namespace

Comparison CompareTraces(const std::string& first_path, const std::string& second_path,
                         const std::vector<std::string>& ignore) {
  const IgnoreRules rules(ignore);
  Side first(first_path);
  Side second(second_path);
  first.key = second.key = HashKey::ForComparing(*first.trace, *second.trace);
  Comparison result;
  const auto lone = [&](const Side& side, uint32_t process, const char* which) {
    AddDifference(
        result, {.process = &side == &first ? process : 0},
        {0, Format("process {} ({}) is only in the {} trace", process + 1, Quote(side.program(process)), which)});
  };
  // Pair first the processes whose program's name is in both traces, so that no other takes their partner.
  std::vector<uint32_t> order = first.unpaired;
  std::ranges::stable_partition(order, [&](uint32_t process) {
    return std::ranges::count(second.trace->processes(), first.program(process), &ProcessInfo::program) != 0;
  });
  for (const uint32_t process : order) {
    if (second.unpaired.empty()) {
      lone(first, process, "first");
      continue;
    }
    const uint32_t partner = Partner(first, process, second, rules);
    std::erase(second.unpaired, partner);
    ComparePair(first, process, second, partner, rules, result);
  }
  for (const uint32_t process : second.unpaired) lone(second, process, "second");
  return result;
}

}  // namespace cltape
