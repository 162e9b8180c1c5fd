// The backend and the layers that the environment asks for, and what becomes of them when the process ends.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "cltape/interfaces.h"
#include "dropin/launch/report_channel.h"
#include "dropin/launch/suppression_tally.h"

namespace cltape {
class BasicSimulator;
class Breakpoints;
class FaultInjector;
class RealBackend;
class Recorder;
class Replayer;
struct Settings;
}  // namespace cltape

namespace cltape::dropin {

class LeakWatch;

class Stack {
 public:
  // Once for a process, and never destroyed. What can't be built is reported, and not thrown.
  static Stack& Build();

  // The backend for a call of the program.
  Backend& Enter() {
    if (!called_recently_.load(std::memory_order_relaxed)) NoteCall();
    return *parts_.back();
  }

  // Whether there has been a call since this was last asked.
  bool TakeRecentCall() { return called_recently_.exchange(false); }

  BasicSimulator* simulator() const { return simulator_; }
  const ReportWriter& launcher() const { return reports_; }

  bool poisons() const { return poisons_; }

  // The real backend, if it is all that there is.
  const RealBackend* bare() const { return parts_.size() == 1 ? real_ : nullptr; }

 private:
  Stack();

  template <typename Part, typename... Arguments>
  Part* Push(Arguments&&... arguments);
  void NoteCall();
  void AddBackend(const Settings& settings);
  void AddLayers(const Settings& settings);
  void AddFaults(const Settings& settings);
  void AddRecorder(const Settings& settings);
  void AddLogger();
  void KeepSuspicions(const Suspicions& suspicions);
  void ReportSuspicions(int status);
  void ReportFinding(std::string_view kind, const std::string& message);
  void Report(int status, const std::string& message);
  void Try(const std::function<void()>& work);  // Reports what it throws.

  static void ForgetParent();
  static void TellAtCrash();
  static void TellSuspicionsAtCrash();
  static void BeginExit(int status);
  static void EndExit(int status);
  friend void AwaitEndOfExit();

  ReportWriter reports_;
  std::optional<SuppressionTally> suppressions_;  // With no launcher to keep it.
  bool launched_ = false;
  bool poisons_ = false;
  bool sweeping_ = false;
  std::vector<std::unique_ptr<Backend>> parts_;  // The backend first.
  RealBackend* real_ = nullptr;
  Recorder* recorder_ = nullptr;
  Replayer* replayer_ = nullptr;
  BasicSimulator* simulator_ = nullptr;
  FaultInjector* faults_ = nullptr;
  LeakWatch* leaks_ = nullptr;
  Breakpoints* breakpoints_ = nullptr;
  std::atomic<bool> breaks_at_finding_ = false;

  // These are for this process alone, and not for a child of fork().
  std::atomic<bool> called_ = false;
  std::atomic<bool> called_recently_ = false;
  std::atomic<bool> exit_begun_ = false;
  std::atomic<bool> mismatched_ = false;
  std::atomic<int> status_ = 0;  // Of the reports that no launcher has seen.
};

}  // namespace cltape::dropin
