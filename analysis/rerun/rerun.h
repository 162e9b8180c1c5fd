// Makes a trace's calls again on a device, and compares what comes back.
//
//   cltape::RealBackend real;
//   cltape::RerunReport report = cltape::Rerun(trace, {real, real, device});
//   cltape::JudgeUnwritten(trace, {real, real, device}, std::nullopt, {}, report);
//   if (!report.agrees()) std::cout << ToString(report);
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/plan/plan.h"
#include "cltape/interfaces.h"

namespace cltape {

namespace rerun {
class Resources;
struct Verdict;
}  // namespace rerun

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

// Bytes of one result that a run left unwritten, where the trace doesn't show that the recorded run wrote them.
struct Unwritten {
  std::shared_ptr<const Ranges> ranges;
  bool differs = false;  // The result does, in other bytes.
};
using UnwrittenResults = std::map<std::tuple<size_t, uint64_t, ObjectName>, Unwritten>;  // By process, call and object.

struct RerunOptions {
  PlanOptions plan = {};
  Tolerance tolerance = {};
  bool compare_unwritten = false;
  bool compare_printed = true;
  std::function<void(size_t process, const CallRecord& call)> on_call = {};  // Before each call.

  // For a ResultComparison: each result once it is judged, and at the end of a process what its kernels printed.
  std::function<void(size_t process, const plan::Check&, const rerun::Resources&, const rerun::Verdict&)> on_result =
      {};
  std::function<void(size_t process, std::string_view text)> on_printed = {};
  bool allow_unused_types = false;  // They may be meant for an edited source.

  // For JudgeUnwritten(): the only differences are those of these bytes that this run does write.
  const UnwrittenResults* sought = nullptr;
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

// Lines of the text that kernels print.
struct PrintedLines {
  uint64_t compared = 0;  // The recorded ones.
  uint64_t missing = 0;
  uint64_t added = 0;
  uint64_t tolerated = 0;
  uint64_t shuffled = 0;          // They have other characters, but all of them together have the same.
  uint64_t of_drivers = 0;        // In both runs: those that no kernel can have printed.
  uint64_t beyond_recording = 0;  // New ones, where the recorded process didn't wait for all its kernels.

  size_t process = 0;  // The first in which they differ.
  std::optional<std::string> first_missing;
  std::optional<std::string> first_added;

  bool differ() const { return missing != 0 || added != 0; }
};

struct RerunReport {
  std::string device;
  size_t processes = 0;
  bool isolated = false;
  uint64_t calls = 0;
  uint64_t launches = 0;
  uint64_t checks = 0;
  uint64_t compared_bytes = 0;
  uint64_t written_bytes = 0;     // Those of them that something wrote in this run.
  bool checked_a_launch = false;  // Bytes were compared after one.
  uint64_t tolerated = 0;         // Elements that differ within the tolerance.

  UnwrittenResults unwritten;
  uint64_t undecided_bytes = 0;  // Those of them that a recorded kernel may well have written.
  bool mark_recorded = false;    // A recorded value looks like the mark, and so could hide that nothing wrote it.

  uint64_t differing_checks = 0;
  std::optional<RerunFinding> first_launch;  // By its snapshots.
  std::optional<RerunFinding> first_read;
  std::optional<RerunFinding> first_nan;
  std::optional<RerunFinding> first_recorded_nan;
  std::map<std::string, KernelError> kernels;  // Those with snapshots.
  PrintedLines printed;
  bool line_open = false;  // What was printed in this run doesn't end with a line break.

  std::vector<std::string> failures;  // Each ended its process.
  std::vector<std::string> remarks;
  std::map<std::string, plan::Omission> omissions;  // By reason.

  // Kernels ran and results came back, of which they wrote no byte.
  bool wrote_nothing() const { return launches != 0 && checks != 0 && written_bytes == 0; }
  bool compared_nothing() const {
    return printed.compared == 0 && (launches != 0 ? !checked_a_launch : compared_bytes == 0);
  }

  void Remark(const std::string& text);  // Each is made once.

  uint64_t unwritten_bytes() const;
  bool may_have_unwritten() const { return failures.empty() && (!unwritten.empty() || mark_recorded || isolated); }

  // Why agreement would not show that all is right; empty if it would.
  std::string Doubt() const;

  bool agrees() const {
    return differing_checks == 0 && !printed.differ() && !wrote_nothing() && failures.empty() && !first_nan &&
           !first_recorded_nan;
  }
};

// Runs the processes one after the other. Throws Error for a trace that contradicts itself, and for an option that
// applies to nothing in it.
RerunReport Rerun(const TraceReader& trace, const RerunTarget& target, const RerunOptions& options = {});

// Finds out whether the recorded kernels wrote what the run of `report` left unwritten, and adds that to it as a
// difference. Where that is open, it runs them: on `recorded`, a real device other than `target` that is the trace's
// own, or else on `target` if `options` change them.
void JudgeUnwritten(const TraceReader& trace, const RerunTarget& target, const std::optional<RerunTarget>& recorded,
                    const RerunOptions& options, RerunReport& report);

// Whether the trace was made on this device alone, with this version of its driver.
bool IsRecordedDevice(const TraceReader& trace, Backend& api, cl_device_id device);

std::string ToString(const RerunReport& report);

// All devices, in the order of `cltape devices`.
std::vector<cl_device_id> DevicesOf(Backend& api);

}  // namespace cltape
