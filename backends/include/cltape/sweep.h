// Tests every error path: runs a body once for each of its calls that can fail, and fails that call.
//
//   cltape::StubBackend stub;
//   const cltape::SweepReport report = cltape::SweepFaults(stub, [](cltape::Backend& api) { return Saxpy(api); });
//   if (!report.passed()) std::cerr << report;
//
// Each run is a child of fork(), and so starts from the backend as it is now. A driver's threads don't survive a fork:
// this process must not have used one, nor run OpenCL C on a simulator. With GoogleTest, SurvivesFaults() lifts that.
#pragma once

#include <chrono>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "cltape/fault.h"
#include "cltape/interfaces.h"

namespace cltape {

inline constexpr size_t kMaxSweepRuns = 10000;

enum class SweepProblem : uint8_t {
  kCrashed,
  kHung,
  kLeaked,       // Also a double release. What the run with no fault leaks is reported once.
  kSwallowed,    // The call failed, and the body succeeded.
  kFailedCheck,  // SweepOptions::check threw; for SurvivesFaults() and `cltape sweep`, also a hazard.
};

// "crashed", "hung", "leaked", "swallowed", "failed-check".
std::string_view ToString(SweepProblem problem);

struct SweepOptions {
  // With none, all functions but those that retain and release, whose status few programs can act on.
  std::vector<Function> only = {};
  std::vector<Function> skip = {};

  // Only so many of each function's calls; 0 for all.
  uint64_t first = 0;

  // A run for each of RuntimeErrors(), and not only for the first.
  bool all_errors = false;

  // These are not reported.
  std::vector<SweepProblem> allow = {};

  // A run that takes longer has hung. By default ten times the run with no fault, and at least 10 seconds.
  std::optional<std::chrono::milliseconds> timeout = {};

  // Runs after the body, in the child, and throws to fail the run. SweepFaults() learns of a simulator's hazards only
  // so: {.check = [&] { device.Verify(); }}.
  std::function<void()> check = {};
};

struct SweepFinding {
  SweepProblem problem = SweepProblem::kCrashed;
  std::optional<Fault> fault;        // None for the run with no fault.
  std::string message;               // One line, which starts with "sweep: ".
  std::vector<std::string> details;  // The leaks, or what the check threw.
};

struct SweepReport {
  size_t runs = 0;               // With a fault.
  std::vector<Fault> unreached;  // Their runs ended before the call, and so tested nothing.
  std::vector<SweepFinding> findings;

  bool passed() const { return findings.empty() && unreached.empty(); }

  // "sweep: 12 runs: 2 leaked, 1 swallowed".
  std::string Summary() const;
};

// The findings, and then the summary.
std::ostream& operator<<(std::ostream& out, const SweepReport& report);

namespace internal {

using SweepBody = std::function<bool(Backend&)>;

template <typename Body>
SweepBody AsSweepBody(Body& body) {
  return [&body](Backend& api) {
    using Result = decltype(body(api));
    if constexpr (std::is_void_v<Result>) {
      body(api);
      return true;
    } else if constexpr (std::is_same_v<Result, bool>) {
      return body(api);
    } else {
      static_assert(std::is_same_v<Result, cl_int>, "the body of a sweep returns void, bool or cl_int");
      return body(api) == CL_SUCCESS;
    }
  };
}

SweepReport SweepInChildren(ICL10& backend, const SweepBody& body, const SweepOptions& options);

}  // namespace internal

// `body` takes a Backend&. It reports an error by throwing, or by returning false or a cl_int other than CL_SUCCESS.
// Throws Error if it does not succeed with no fault, if there is no call to fail, or if there would be more than
// kMaxSweepRuns runs.
template <typename Body>
SweepReport SweepFaults(ICL10& backend, Body body, const SweepOptions& options = {}) {
  return internal::SweepInChildren(backend, internal::AsSweepBody(body), options);
}

}  // namespace cltape
