#include "analysis/rerun/edits/edit_effect.h"

#include <algorithm>
#include <cctype>

#include "analysis/rerun/rerun_comparison.h"
#include "base/text/text.h"

namespace cltape {
namespace {

std::string FirstLineOf(const std::string& text) { return text.substr(0, text.find('\n')); }

// An edit moves lines, and may move the element at which a bug first shows.
std::string WordingOf(const Hazard& hazard) {
  std::string text = FirstLineOf(hazard.message);
  std::erase_if(text, [](unsigned char c) { return std::isdigit(c) != 0; });
  return text;
}

// It may also rename what a kernel's hazard is about.
std::string SubjectOf(const Hazard& hazard) {
  constexpr std::string_view kKernel = "kernel \"";
  const std::string line = FirstLineOf(hazard.message);
  const size_t start = line.find(kKernel);
  if (start == std::string::npos) return WordingOf(hazard);
  return std::string(ToString(hazard.kind)) + line.substr(start, line.find('"', start + kKernel.size()) - start);
}

// Takes out of both lists the hazards that they have in common.
void CancelAlike(std::vector<Hazard>& gone, std::vector<Hazard>& added) {
  for (const auto key : {WordingOf, SubjectOf}) {
    for (auto hazard = gone.begin(); hazard != gone.end();) {
      const auto alike = std::ranges::find(added, key(*hazard), key);
      if (alike == added.end()) {
        ++hazard;
      } else {
        added.erase(alike);
        hazard = gone.erase(hazard);
      }
    }
  }
}

std::string EffectLine(std::string_view caption, const std::string& text) {
  return Format("  {:<9} {}\n", caption, text);
}

std::string ChangedResultsText(const RerunReport& report, const ResultChanges& results) {
  const std::optional<RerunFinding>& first = results.changed.first;
  if (!first) return EffectLine("changed", Format("none of {}", Plural(results.compared, "result")));
  std::string text =
      EffectLine("changed", Format("{} of {}, first {}", results.changed.count, Plural(results.compared, "result"),
                                   rerun::PlaceText(report, *first)));
  if (first->count == 0) return text;
  return text + EffectLine("", rerun::ElementsText(*first)) + EffectLine("without", first->recorded) +
         EffectLine("with", first->now);
}

std::string DifferencesText(std::string_view caption, const RerunReport& report, const ResultChanges::Tally& tally) {
  if (!tally.first) return "";
  return EffectLine(caption, Format("{} from the recording, first {}", Plural(tally.count, "difference"),
                                    rerun::PlaceText(report, *tally.first)));
}

std::string HazardsText(std::string_view caption, const std::vector<Hazard>& hazards) {
  std::string text;
  for (const Hazard& hazard : hazards) text += EffectLine(caption, FirstLineOf(hazard.message));
  return text;
}

}  // namespace

std::string DescribeEdit(const RerunOutcome& baseline, const RerunOutcome& edited, const ResultChanges& results) {
  std::vector<Hazard> gone = baseline.hazards;
  std::vector<Hazard> added = edited.hazards;
  if (baseline.hazards_without_waits && edited.hazards_without_waits) {
    gone = *baseline.hazards_without_waits;
    added = *edited.hazards_without_waits;
  }
  const size_t hazards_without = gone.size();
  CancelAlike(gone, added);
  const size_t lasting = hazards_without - gone.size();

  const RerunReport& report = edited.report;
  std::string changes = results.printed_changed ? EffectLine("changed", "the text that kernels print") : "";
  for (const std::string& failure : baseline.report.failures) {
    changes += EffectLine("gone", "stopped: " + FirstLineOf(failure));
  }
  changes += DifferencesText("gone", report, results.gone) + DifferencesText("new", report, results.added) +
             HazardsText("gone", gone) + HazardsText("new", added);
  const std::string stays = lasting != 0 ? EffectLine("stays", Plural(lasting, "hazard")) : "";
  if (results.changed.count != 0 || !changes.empty()) {
    return "effect of the edit, against a rerun without it:\n" + ChangedResultsText(report, results) + changes + stays;
  }
  if (results.compared == 0) return "the edit has no effect that shows: the trace has no result to compare\n" + stays;
  return Format("the edit changed nothing: a rerun without it gives the same {}\n{}{}",
                Plural(results.compared, "result"), stays,
                edited.simulated ? "" : "  This device may hide a race or a bad access; --sim looks for those.\n");
}

}  // namespace cltape
