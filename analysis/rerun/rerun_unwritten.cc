// Tells a kernel that fails to write from memory that no kernel was to write. A recording holds arbitrary bytes there,
// so a run of the recorded kernels, on memory that is marked, shows which it is.
#include <algorithm>
#include <tuple>

#include "analysis/rerun/rerun.h"
#include "cltape/device_description.h"

namespace cltape {
namespace rerun {
namespace {

// For results that look like the usual mark.
constexpr unsigned char kSecondMark = 0x58;

// Each launch must find what the earlier ones left in this run, and not what was recorded.
RerunOptions WithMark(RerunOptions options, unsigned char mark) {
  options.plan.mark = mark;
  options.plan.isolate = options.plan.watch_floats = options.compare_unwritten = options.compare_printed = false;
  options.plan.types.clear();
  return options;
}

void KeepEarlier(std::optional<RerunFinding>& first, const std::optional<RerunFinding>& found) {
  const auto place = [](const RerunFinding& one) { return std::tuple(one.process, one.check.call); };
  if (found && (!first || place(*found) < place(*first))) first = found;
}

// Runs the recorded kernels, and adds what they write of `run.unwritten` to the report. False if they can't run.
bool AddWritten(const TraceReader& trace, const RerunTarget& reference, RerunOptions options, const RerunReport& run,
                RerunReport& report) {
  if (run.unwritten.empty()) return true;
  options.plan.sources.clear();
  options.plan.add_options.clear();
  options.plan.remove_options.clear();
  options.sought = &run.unwritten;
  const RerunReport found = Rerun(trace, reference, options);
  KeepEarlier(report.first_launch, found.first_launch);
  if (!report.isolated) {
    report.differing_checks += found.differing_checks;
    KeepEarlier(report.first_read, found.first_read);
  }
  for (const auto& [name, kernel] : found.kernels) {
    if (!kernel.worst || report.kernels[name].worst) continue;
    if (report.isolated) report.differing_checks += kernel.differing_launches;
    KernelError& ranked = report.kernels[name];
    ranked = {ranked.launches, kernel.differing_launches, kernel.error, kernel.worst};
  }
  if (found.failures.empty()) return true;
  report.undecided_bytes = run.unwritten_bytes();
  report.remarks.push_back("the recorded kernels can't run here, to show what they write: " +
                           found.failures[0].substr(0, found.failures[0].find('\n')));
  return false;
}

}  // namespace
}  // namespace rerun

bool IsRecordedDevice(const TraceReader& trace, Backend& api, cl_device_id device) {
  const DeviceDescription here = DescribeDevice(api, device);
  // A recording can have a suffix on the version.
  return !trace.devices().empty() && std::ranges::all_of(trace.devices(), [&](const DeviceInfo& recorded) {
    return recorded.name == here.Text(CL_DEVICE_NAME) &&
           recorded.driver_version.starts_with(here.Text(CL_DRIVER_VERSION));
  });
}

void JudgeUnwritten(const TraceReader& trace, const RerunTarget& target, const std::optional<RerunTarget>& recorded,
                    const RerunOptions& options, RerunReport& report) {
  const PlanOptions& plan = options.plan;
  if (!report.may_have_unwritten()) return;
  if (recorded || (!plan.simulated && IsRecordedDevice(trace, target.probes, target.device)))
    report.undecided_bytes = 0;
  if (!recorded && plan.sources.empty() && plan.add_options.empty() && plan.remove_options.empty()) return;

  const auto add_written = [&](const RerunReport& run, unsigned char mark) {
    RerunOptions unchanged = rerun::WithMark(options, mark);
    unchanged.plan.simulated = plan.simulated && !recorded;
    unchanged.plan.shares_staging = false;
    return rerun::AddWritten(trace, recorded.value_or(target), unchanged, run, report);
  };
  if (!plan.isolate && !add_written(report, kPoison)) return;
  if (report.differing_checks != 0 || (!report.mark_recorded && !plan.isolate)) return;
  add_written(Rerun(trace, target, rerun::WithMark(options, rerun::kSecondMark)), rerun::kSecondMark);
}

}  // namespace cltape
