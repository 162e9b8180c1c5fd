// Which faults a sweep tries, and how it judges each run; whether the runs are a function's or a program's.
#pragma once

#include "cltape/sweep.h"

namespace cltape::internal {

// What one run showed.
struct SweepRun {
  enum class End : uint8_t { kSucceeded, kReportedError, kCrashed, kHung };

  End end = End::kCrashed;
  std::string how;                 // How it ended: "was killed by signal 11 (Segmentation fault)".
  std::vector<std::string> calls;  // Each call that could fail, as the text of a Fault.
  std::string struck;              // The call that failed, as a FaultInjector names it; empty if none did.
  std::vector<std::string> leaks;
  std::vector<std::string> failed_checks;
  std::chrono::milliseconds time{};
};

using SweepRunner = std::function<SweepRun(const Fault& fault, std::chrono::milliseconds timeout)>;

// `clean` is the run with no fault, which has succeeded. Its leaks are a finding only with `clean_leaks_count`.
// Throws Error if there is no call to fail, or too many.
SweepReport Sweep(const SweepRun& clean, bool clean_leaks_count, const SweepOptions& options, const SweepRunner& run,
                  const std::function<void(const SweepFinding&)>& on_finding = {});

// Throws Error for a name that ToString() doesn't give.
SweepProblem ParseSweepProblem(std::string_view name);

}  // namespace cltape::internal
