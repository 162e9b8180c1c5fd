#include "simulator/hazards/reporter.h"

#include <algorithm>
#include <cctype>

namespace cltape::sim {
namespace {

// Without the numbers of calls and bytes, but with those of objects: what stays the same in each turn of a loop.
std::string Gist(const std::string& text) {
  std::string gist;
  bool in_name = false;
  for (const char c : text) {
    const bool digit = std::isdigit(static_cast<unsigned char>(c)) != 0;
    if (!digit) in_name = c != ' ' && c != '-';
    if (!digit || in_name) gist += c;
  }
  return gist;
}

}  // namespace

bool Reporter::Wants(HazardKind kind) const {
  if (kind == HazardKind::kUndefinedRead && any_skipped_) return false;  // That kernel may have been the writer.
  return std::ranges::find(ignored_, kind) == ignored_.end();
}

void Reporter::Add(HazardKind kind, const std::string& text) {
  const std::lock_guard lock(mutex_);
  Hazard hazard{kind, Format("hazard: {}: {}", ToString(kind), text)};
  if (counts_[kind] == kMaxOfOneKind || !seen_.insert(Gist(hazard.message)).second) return;
  if (++counts_[kind] == kMaxOfOneKind) hazard.message += " No more of this kind are reported.";
  hazards_.push_back(hazard);
  if (!on_hazard_) return Warn(hazard.message);
  try {
    on_hazard_(hazard);
  } catch (...) {  // This is in the middle of a command, or on a thread of the simulator's.
    Warn("on_hazard must not throw; it did for " + hazard.message);
  }
}

void Reporter::Mention(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (mentioned_.insert(Gist(text)).second) Warn(text);
}

void Reporter::NoteSkippedLaunch(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (any_skipped_.exchange(true)) return;
  skipped_launch_ = reason;
  if (on_skipped_launch_) on_skipped_launch_();
}

void Reporter::ThrowFindings() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> messages(hazards_.size());
  std::ranges::transform(hazards_, messages.begin(), &Hazard::message);
  if (!messages.empty()) throw HazardError(Join(messages, "\n"));
  if (any_skipped_) throw Error("a kernel could not run, so nothing was checked in it: " + skipped_launch_);
}

std::vector<Hazard> Reporter::hazards() const {
  const std::lock_guard lock(mutex_);
  return hazards_;
}

void Reporter::Clear() {
  const std::lock_guard lock(mutex_);
  hazards_.clear();
  seen_.clear();
  counts_.clear();
  any_skipped_ = false;
}

}  // namespace cltape::sim
