#include "reporter.h"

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

bool Reporter::Wants(HazardKind kind) const { return std::ranges::find(ignored_, kind) == ignored_.end(); }

void Reporter::Add(HazardKind kind, const std::string& text) {
  const std::lock_guard lock(mutex_);
  Hazard hazard{kind, Format("hazard: {}: {}", ToString(kind), text)};
  if (counts_[kind] == kMaxOfOneKind || !seen_.insert(Gist(hazard.message)).second) return;
  if (++counts_[kind] == kMaxOfOneKind) hazard.message += " No more of this kind are reported.";
  hazards_.push_back(hazard);
  if (on_hazard_) return on_hazard_(hazard);
  Warn(hazard.message);
}

void Reporter::NotSimulated(const std::string& what) {
  const std::lock_guard lock(mutex_);
  if (not_simulated_.insert(Gist(what)).second) Warn("not simulated: " + what);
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
}

}  // namespace cltape::sim
