// Collects hazards. It has a lock of its own, because a touch of watched memory is reported from another thread.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/text/text.h"
#include "cltape/basic_simulator.h"

namespace cltape::sim {

class Reporter {
 public:
  static constexpr int kMaxOfOneKind = 20;

  explicit Reporter(const SimulatorOptions& options)
      : ignored_(options.ignore), on_hazard_(options.on_hazard), on_skipped_launch_(options.on_skipped_launch) {}

  bool Wants(HazardKind kind) const;

  // The text gives the fact, and then the cure.
  template <typename... Arguments>
  void Report(HazardKind kind, fmt::format_string<const Arguments&...> text, const Arguments&... arguments) {
    if (Wants(kind)) Add(kind, Format(text, arguments...));
  }

  // These are no hazards. Each goes to standard error, once.
  void Mention(const std::string& text);
  void NotSimulated(const std::string& what) { Mention("not simulated: " + what); }

  // A kernel did not run, though the program may be right.
  void NoteSkippedLaunch(const std::string& reason);

  void ThrowFindings() const;

  std::vector<Hazard> hazards() const;
  void Clear();

  // While a kernel runs, it is the likely one to have touched watched memory.
  std::atomic<bool> kernel_running = false;

 private:
  void Add(HazardKind kind, const std::string& text);

  const std::vector<HazardKind> ignored_;
  const std::function<void(const Hazard&)> on_hazard_;
  const std::function<void()> on_skipped_launch_;
  mutable std::recursive_mutex mutex_;
  std::vector<Hazard> hazards_;
  std::set<std::string> seen_;
  std::map<HazardKind, int> counts_;
  std::set<std::string> mentioned_;
  std::string skipped_launch_;
  std::atomic<bool> any_skipped_ = false;
};

}  // namespace cltape::sim
