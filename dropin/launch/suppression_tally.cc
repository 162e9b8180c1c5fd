#include "dropin/launch/suppression_tally.h"

#include "base/text/text.h"
#include "simulator/hazards/suppressions.h"

namespace cltape {

std::function<void(const std::string&, const std::string&)> SuppressionsTo(const ReportWriter& launcher) {
  return [launcher](const std::string& entry, const std::string& used) {
    launcher.Notify({Notice::Kind::kSuppressible, entry});
    if (!used.empty()) launcher.Notify({Notice::Kind::kSuppressed, used});
  };
}

SuppressionTally::SuppressionTally(std::string path)
    : path_(std::move(path)), entries_(sim::Suppressions(path_).Entries()) {}

void SuppressionTally::Note(const std::string& entry, const std::string& used) {
  needed_.insert(entry);
  if (!used.empty()) used_.insert(used);
}

void SuppressionTally::Note(const std::vector<Notice>& notices) {
  for (const Notice& notice : notices) {
    if (notice.kind == Notice::Kind::kSuppressible) needed_.insert(notice.text);
    if (notice.kind == Notice::Kind::kSuppressed) used_.insert(notice.text);
  }
}

void SuppressionTally::Tell() const {
  if (path_.empty()) return;
  std::string stale;
  size_t used = 0;
  for (const std::string& entry : entries_) used_.contains(entry) ? void(++used) : void(stale += "\n  " + entry);
  Warn(Format("used {} of the {} in {}{}{}", used, Plural(entries_.size(), "suppression"), path_,
              stale.empty() ? "" : "; these matched nothing, and may be stale:", stale));
}

std::string SuppressionTally::Needed() const {
  std::string text = "# Findings for cltape sim --suppress: KIND KERNEL FILE[:LINE], where * stands for any text.\n";
  for (const std::string& entry : needed_) text += entry + '\n';
  return text;
}

}  // namespace cltape
