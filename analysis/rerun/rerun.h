// Makes a trace's calls again on a device, and compares what comes back.
//
//   cltape::RealBackend real;
//   const cltape::RerunReport report = cltape::Rerun(trace, {real, real, device});
//   if (!report.agrees()) std::cout << ToString(report);
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/plan/plan.h"
#include "cltape/interfaces.h"

namespace cltape {

struct RerunTarget {
  Backend& api;
  Backend& probes;  // For the calls that only serve the comparison, marked with OwnCalls: `api`, or what is beneath it.
  cl_device_id device;
};

// Floats and normalized pixels agree if either holds. All else must be equal.
struct Tolerance {
  uint64_t ulp = 0;
  double relative = 0;  // Of the recorded value, or of 1 if that is smaller.
};

struct RerunOptions {
  PlanOptions plan = {};
  Tolerance tolerance = {};
  bool compare_unwritten = false;
  std::function<void(size_t process, const CallRecord& call)> on_call = {};  // Before each call.
};

// Elements of one read, map or snapshot.
struct RerunFinding {
  size_t process = 0;
  plan::Check check;  // Without its data and ranges.
  uint64_t count = 0;
  uint64_t of = 0;     // With PlanOptions::isolate, only those that the launch wrote.
  uint64_t first = 0;  // A byte offset in the object.
  std::string recorded;
  std::string now;
  double error = 0;  // The largest difference, over the largest recorded magnitude.
};

struct KernelError {
  uint64_t launches = 0;
  uint64_t differing_launches = 0;
  double error = 0;  // Of its worst launch, also where that is within the tolerance.
  std::optional<RerunFinding> worst;
};

struct RerunReport {
  std::string device;
  size_t processes = 0;
  bool isolated = false;
  uint64_t calls = 0;
  uint64_t launches = 0;
  uint64_t checks = 0;
  uint64_t compared_bytes = 0;
  uint64_t tolerated = 0;  // Elements that differ within the tolerance.

  uint64_t differing_checks = 0;
  std::optional<RerunFinding> first_launch;  // By its snapshots.
  std::optional<RerunFinding> first_read;
  std::optional<RerunFinding> first_nan;
  std::optional<RerunFinding> first_recorded_nan;
  std::map<std::string, KernelError> kernels;  // Those with snapshots.

  std::vector<std::string> failures;  // Each ended its process.
  std::vector<std::string> remarks;
  std::map<std::string, plan::Omission> omissions;  // By reason.

  // Kernels ran and results came back, of which no byte could be compared.
  bool wrote_nothing() const { return launches != 0 && checks != 0 && compared_bytes == 0; }

  bool agrees() const {
    return differing_checks == 0 && !wrote_nothing() && failures.empty() && !first_nan && !first_recorded_nan;
  }
};

// Runs the processes one after the other. Throws Error for a trace that contradicts itself, and for an option that
// applies to nothing in it.
RerunReport Rerun(const TraceReader& trace, const RerunTarget& target, const RerunOptions& options = {});

std::string ToString(const RerunReport& report);

// All devices, in the order of `cltape devices`.
std::vector<cl_device_id> DevicesOf(Backend& api);

}  // namespace cltape
