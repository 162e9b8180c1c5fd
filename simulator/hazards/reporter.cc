#include "simulator/hazards/reporter.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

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

// The gist without the numbers of objects.
std::string Likeness(const std::string& text) {
  std::string likeness;
  for (const char c : Gist(text)) {
    if (std::isdigit(static_cast<unsigned char>(c)) == 0 || !likeness.ends_with('#')) likeness += c;
  }
  return likeness;
}

std::string HazardMessage(HazardKind kind, const std::string& text) {
  return Format("hazard: {}: {}", ToString(kind), text);
}

HazardKind KindOf(const engine::Finding& finding) {
  using enum HazardKind;
  constexpr std::array kKinds = {kOutOfBounds,    kMisalignedAccess,  kNullPointer,   kUseAfterRelease,
                                 kUnmappedAccess, kWriteOnlyRead,     kReadOnlyWrite, kUndefinedRead,
                                 kKernelRace,     kBarrierDivergence, kUnawaitedCopy, kSameImage,
                                 kEndlessKernel,  kKernelFault};
  static_assert(kKinds.size() == static_cast<size_t>(engine::FindingKind::kOther) + 1);
  return kKinds[static_cast<size_t>(finding.kind)];
}

// An entry for any of its lines suppresses it.
std::vector<Suppressible> NamesOf(const engine::Finding& finding) {
  std::vector<Suppressible> names;
  for (const engine::Finding::Row& row : finding.rows) {
    if (row.guilty) names.push_back({KindOf(finding), finding.kernel, row.line.file, row.line.number});
  }
  if (names.empty()) names.push_back({KindOf(finding), finding.kernel});
  return names;
}

// A hazard of the host goes by the first function that it names.
Suppressible NameOf(HazardKind kind, const std::string& text) {
  const size_t start = text.find("(cl") + 1;
  return {.kind = kind, .file = start != 0 ? text.substr(start, text.find(')', start) - start) : "-"};
}

}  // namespace

bool Reporter::Wants(HazardKind kind) const {
  if (kind == HazardKind::kUndefinedRead && any_skipped_) return false;  // That kernel may have been the writer.
  return std::ranges::find(ignored_, kind) == ignored_.end();
}

void Reporter::NotePlace(uint64_t call, const CallPlace& place) {
  const std::lock_guard lock(mutex_);
  places_.Note(call, place);
}

void Reporter::Add(HazardKind kind, const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (Suppresses({NameOf(kind, text)})) return;
  Hazard hazard{kind, HazardMessage(kind, text)};
  size_t& count = counts_[Likeness(hazard.message)];
  if (count == kMaxAlike || !seen_.insert(Gist(hazard.message)).second) return;
  if (++count == kMaxAlike) hazard.message += " No more of this kind are reported that differ only in the object.";
  hazard.message += places_.LinesFor(text);
  Tell(hazard);
}

bool Reporter::Suppresses(const std::vector<Suppressible>& names) {
  const auto [known, is_new] = suppressed_.try_emplace(names);
  if (!is_new) return known->second;
  const std::vector<std::string> used = suppressions_.Find(names);
  if (on_suppressible_) {
    for (const std::string& entry : used.empty() ? std::vector{std::string()} : used)
      on_suppressible_(names.front().Entry(), entry);
  }
  return known->second = !used.empty();
}

bool Reporter::WouldReport(const engine::Finding& finding) const {
  const std::lock_guard lock(mutex_);
  return Wants(KindOf(finding)) && !seen_.contains(finding.bug) && suppressions_.Find(NamesOf(finding)).empty();
}

void Reporter::ReportInKernel(const engine::Finding& finding, const std::string& fact) {
  const std::lock_guard lock(mutex_);
  const HazardKind kind = KindOf(finding);
  if (!Wants(kind)) return;
  seen_.insert(finding.explains.begin(), finding.explains.end());
  if (Suppresses(NamesOf(finding)) || !seen_.insert(finding.bug).second) return;
  seen_.insert(finding.may_cause);
  size_t& count = counts_[Format("{} in {}", ToString(kind), finding.kernel)];
  if (count == kMaxAlike) return;
  Tell({kind, HazardMessage(kind, Format("{}{}{}\n  {}", fact, finding.Rows(), places_.LinesFor(fact), finding.cure)) +
                  (++count == kMaxAlike ? " No more of this kind are reported in kernels of this name." : "")});
}

void Reporter::Tell(const Hazard& hazard) {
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
  if (mentioned_.insert(Gist(text)).second) Warn(text + places_.LinesFor(text));
}

void Reporter::MentionFailure(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (mentioned_.insert(Likeness(text)).second) Warn(text + places_.LinesFor(text));
}

uint64_t Reporter::Suspect(HazardKind kind, const std::string& text) {
  const std::lock_guard lock(mutex_);
  suspected_[++last_suspected_] = HazardMessage(kind, text) + places_.LinesFor(text);
  Publish();
  return last_suspected_;
}

void Reporter::DropSuspicion(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (suspected_.erase(number) != 0) Publish();
}

void Reporter::Remember(const std::string& text) {
  constexpr size_t kKept = 5;
  const std::lock_guard lock(mutex_);
  const std::string note = "note: " + text;
  std::deque<std::string>& alike = remembered_[Likeness(note)];
  if (std::ranges::count(alike, Gist(note), Gist) != 0) return;
  alike.push_back(note);
  if (alike.size() > kKept) alike.pop_front();
  Publish();
}

void Reporter::NoteFailedBuild(const std::string& call) {
  const std::lock_guard lock(mutex_);
  if (!failed_build_.empty() || any_skipped_ || !Wants(HazardKind::kFailedBuild)) return;
  failed_build_ = Format(
      "a build failed, first in {}, and no kernel was ever launched, so none was checked. Mend the build for this "
      "device. If it is meant to fail: --ignore failed-build.",
      call);
  failed_build_place_ = places_.LinesFor(call);
  Publish();
}

void Reporter::NoteLaunch() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(launched_, true)) Publish();
}

void Reporter::JudgeBuilds() {
  const std::lock_guard lock(mutex_);
  if (!failed_build_.empty() && !launched_) Add(HazardKind::kFailedBuild, failed_build_);
}

Suspicions Reporter::suspicions() const {
  const std::lock_guard lock(mutex_);
  Suspicions all{.launched = launched_};
  // The latest are nearest to the failure.
  for (auto entry = suspected_.rbegin(); entry != suspected_.rend() && all.hazards.size() < kMaxAlike; ++entry) {
    all.hazards.push_back(entry->second);
  }
  std::ranges::reverse(all.hazards);
  for (const auto& [likeness, notes] : remembered_) all.notes.insert(all.notes.end(), notes.begin(), notes.end());
  if (!failed_build_.empty())
    all.failed_build = HazardMessage(HazardKind::kFailedBuild, failed_build_) + failed_build_place_;
  return all;
}

void Reporter::Publish() const {
  if (on_suspicions_) on_suspicions_(suspicions());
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
  suspected_.clear();
  remembered_.clear();
  failed_build_.clear();
  any_skipped_ = false;
  Publish();
}

}  // namespace cltape::sim
