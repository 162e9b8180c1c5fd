// Collects hazards. It has a lock of its own, because a touch of watched memory is reported from another thread.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/text/text.h"
#include "cltape/basic_simulator.h"
#include "engine/run/finding.h"
#include "model/places/call_place.h"
#include "simulator/hazards/suppressions.h"

namespace cltape::sim {

class Reporter {
 public:
  // Of reports that differ only in their objects.
  static constexpr size_t kMaxAlike = 20;

  explicit Reporter(const SimulatorOptions& options)
      : ignored_(options.ignore),
        on_hazard_(options.on_hazard),
        on_skipped_launch_(options.on_skipped_launch),
        on_suspicions_(options.on_suspicions),
        on_suppressible_(options.on_suppressible),
        suppressions_(options.suppress) {}

  bool Wants(HazardKind kind) const;

  // A message that names this call will say where it was made.
  void NotePlace(uint64_t call, const CallPlace& place);

  // The text gives the fact, and then the cure.
  template <typename... Arguments>
  void Report(HazardKind kind, fmt::format_string<const Arguments&...> text, const Arguments&... arguments) {
    if (Wants(kind)) Add(kind, Format(text, arguments...));
  }

  // `fact` is the first line. Each bug is told once, and none that an earlier finding explains.
  void ReportInKernel(const engine::Finding& finding, const std::string& fact);
  bool WouldReport(const engine::Finding& finding) const;

  // These are no hazards. Each goes to standard error, once.
  void Mention(const std::string& text);
  void NotSimulated(const std::string& what) { Mention("not simulated: " + what); }

  // The same for a call that failed: it is said once, whichever objects it was about.
  void MentionFailure(const std::string& text);

  // A hazard if the program fails before DropSuspicion() gets the number, which is never 0.
  uint64_t Suspect(HazardKind kind, const std::string& text);
  void DropSuspicion(uint64_t number);

  // No fault, but told if the program fails.
  void Remember(const std::string& text);

  void NoteFailedBuild(const std::string& call);
  void NoteLaunch();

  // For the end of a run that is this simulator's alone.
  void JudgeBuilds();

  // A kernel did not run, though the program may be right.
  void NoteSkippedLaunch(const std::string& reason);

  void ThrowFindings() const;

  std::vector<Hazard> hazards() const;
  Suspicions suspicions() const;
  void Clear();

  // While a kernel runs, it is the likely one to have touched watched memory.
  std::atomic<bool> kernel_running = false;

 private:
  void Add(HazardKind kind, const std::string& text);
  bool Suppresses(const std::vector<Suppressible>& names);
  void Tell(const Hazard& hazard);
  void Publish() const;

  const std::vector<HazardKind> ignored_;
  const std::function<void(const Hazard&)> on_hazard_;
  const std::function<void()> on_skipped_launch_;
  const std::function<void(const Suspicions&)> on_suspicions_;
  const std::function<void(const std::string&, const std::string&)> on_suppressible_;
  const Suppressions suppressions_;
  mutable std::recursive_mutex mutex_;
  CallPlaces places_;
  std::vector<Hazard> hazards_;
  std::set<std::string> seen_;
  std::map<std::vector<Suppressible>, bool> suppressed_;
  std::map<std::string, size_t> counts_;  // Of the hazards that are alike.
  std::map<uint64_t, std::string> suspected_;
  uint64_t last_suspected_ = 0;
  std::map<std::string, std::deque<std::string>> remembered_;  // The latest of those that are alike.
  std::string failed_build_;                                   // The first.
  std::string failed_build_place_;
  bool launched_ = false;
  std::set<std::string> mentioned_;
  std::string skipped_launch_;
  std::atomic<bool> any_skipped_ = false;
};

}  // namespace cltape::sim
