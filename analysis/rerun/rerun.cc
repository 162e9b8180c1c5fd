#include "analysis/rerun/rerun.h"

#include <algorithm>
#include <set>

#include "analysis/rerun/rerun_call.h"
#include "analysis/rerun/rerun_comparison.h"
#include "analysis/rerun/rerun_device.h"
#include "analysis/rerun/rerun_printing.h"
#include "base/text/text.h"
#include "cltape/format.h"
#include "cltape/own_calls.h"
#include "model/places/call_place.h"
#include "model/state/call_notes.h"
#include "model/state/model.h"

namespace cltape {
namespace rerun {
namespace {

// Does the actions of one process.
class Executor {
 public:
  Executor(const TraceReader& trace, size_t process, const RerunTarget& target, const RerunOptions& options,
           RerunReport& report)
      : process_(process), target_(target), options_(options), report_(report), resources_(trace) {
    resources_.Bind(plan::kPlatform, device_.platform());
    resources_.Bind(plan::kDevice, target.device);
  }

  void operator()(plan::Allocate block) {
    // Filling it could take all of this machine's memory, before the driver gets to refuse the size.
    block.marked = block.marked && block.size <= device_.Number(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    resources_.Allocate(block, options_.plan.mark);
  }

  void operator()(const plan::Free& block) { resources_.Free(block.area); }
  void operator()(const plan::Put& put) const { resources_.Put(put); }

  void operator()(const plan::Omission& omission) {
    if (omission.calls != 0 || omission.bytes != 0) omission.AddTo(report_.omissions);
  }

  void operator()(plan::Call& planned) {
    CallRecord& record = planned.record;
    if (options_.on_call) options_.on_call(process_, record);
    if (const std::optional<std::string> lost = device_.Fit(planned)) report_.Remark(*lost);
    if (options_.compare_printed) printing_.Before(planned);
    if (!planned.headers.empty()) {
      Value& options = record.arguments[record.info().Position(Role::kOptions)];
      options = Value::Bytes(Format("-I {} {}", resources_.WriteHeaders(planned.headers), options.bytes));
    }
    device_.RequireExtensionOf(record);
    LiveCall live(planned, resources_);
    Call& call = live.call();
    const CallNotes notes(record.number);
    if (planned.origin == plan::Call::Origin::kProbe) {
      const OwnCalls own;
      Invoke(target_.probes, call);
    } else if (options_.plan.simulated && device_.NewerLanguage(call)) {
      TryNewerLanguage(call);  // The simulator takes no version that it doesn't list.
    } else {
      Invoke(target_.api, call);
      if (call.status() != CL_SUCCESS) TryNewerLanguage(call);
    }
    const bool lacks_result = call.result() == nullptr && !record.result.null();
    if (call.status() != CL_SUCCESS || lacks_result) Fail(planned, call, notes.reason());

    report_.calls += planned.origin == plan::Call::Origin::kRecorded ? 1 : 0;
    report_.launches += IsLaunch(record.function) ? 1 : 0;
    Track(record, call);
    BindResults(record, live);
    if (planned.opens == 0) return;
    resources_.Open(planned.opens, call.result(),
                    call.Has(Param::kImage) ? device_.MappedImage(call, live.Output(Param::kImageRowPitch),
                                                                  live.Output(Param::kImageSlicePitch))
                                            : Region::Line(0, call.Get(Param::kSize)));
  }

  void operator()(const plan::Check& check) {
    const UnwrittenResults::key_type key{process_, check.call, check.object};
    const Unwritten* sought = nullptr;
    if (options_.sought != nullptr) {
      if (!options_.sought->contains(key)) return;
      sought = &options_.sought->at(key);
    }
    Verdict verdict = Judge(check, resources_, options_, sought != nullptr ? sought->ranges.get() : nullptr);
    if (check.unless_equal && (verdict.difference.count != 0 || !verdict.unwritten.empty()))
      return (*this)(*check.unless_equal);
    const auto keep_first = [&](std::optional<RerunFinding>& first, const std::optional<RerunFinding>& found) {
      if (!first && found) first.emplace(*found).process = process_;
    };
    keep_first(report_.first_nan, verdict.nan);
    keep_first(report_.first_recorded_nan, verdict.recorded_nan);
    if (!check.expected) return;
    if (options_.on_result) options_.on_result(process_, check, resources_, verdict);

    ++report_.checks;
    const uint64_t size = check.place.region.size();
    const uint64_t unwritten_bytes = TotalSize(verdict.unwritten);
    const uint64_t compared = size - std::min(size, unwritten_bytes + verdict.ignored_bytes);
    report_.compared_bytes += compared;
    report_.written_bytes += compared - std::min(compared, verdict.missing_bytes);
    report_.checked_a_launch |= compared != 0 && report_.launches != 0;
    report_.tolerated += verdict.tolerated;
    report_.undecided_bytes += verdict.undecided_bytes;
    report_.mark_recorded |= verdict.mark_recorded;
    if (unwritten_bytes != 0) {
      // A loop leaves the same bytes unwritten each time.
      std::shared_ptr<const Ranges>& last = last_unwritten_[check.object];
      if (!last || *last != verdict.unwritten) last = std::make_shared<const Ranges>(std::move(verdict.unwritten));
      report_.unwritten[key] = {last, verdict.difference.count != 0};
    }
    (*this)(plan::Omission{"that differed between two runs of the program", 0,
                           verdict.ignored_bytes - std::min(verdict.ignored_bytes, check.overwritten_bytes)});
    RerunFinding& difference = verdict.difference;
    difference.process = process_;
    if (check.baseline) Rank(difference);
    if (difference.count == 0) return;
    if (sought == nullptr || !sought->differs) ++report_.differing_checks;
    keep_first(check.baseline ? report_.first_launch : report_.first_read, difference);
  }

  void JudgePrinted(const TraceReader& trace, const Plan& plan) {
    if (options_.compare_printed) printing_.Judge(trace, process_, plan.printed(), options_, report_);
  }

  // After a failure. A kernel that runs on while the process ends would crash it.
  void Drain() {
    const OwnCalls own;
    if (!user_events_.empty()) return;
    for (const auto& [queue, references] : queues_) target_.probes.Finish(queue);
  }

 private:
  // opencl.hpp asks for OpenCL C 2.0 in every build, which some devices of OpenCL 3.0 take and others don't.
  void TryNewerLanguage(Call& build) {
    const std::optional<std::string> options = device_.NewerLanguage(build);
    if (!options) return;
    const auto* recorded = build.Get<const char*>(Role::kOptions);
    build.Set(Role::kOptions, options->c_str());
    Invoke(target_.api, build);
    build.Set(Role::kOptions, recorded);
    if (build.status() == CL_SUCCESS)
      report_.Remark("this device lacks OpenCL C 2.0, so such programs were built as 3.0");
  }

  void BindResults(const CallRecord& record, LiveCall& live) {
    const Call& call = live.call();
    if (record.result.type == Value::Type::kObject) resources_.Bind(record.result.object, call.result());
    if (const ObjectName event = record.Output(Role::kNewEvent).object) {
      resources_.Bind(event, reinterpret_cast<void*>(live.Output(Role::kNewEvent)));
    }
    const Value& handles = record.Output(Role::kNewHandles);
    for (size_t i = 0; !record[Role::kNewHandles].null() &&
                       i < std::min(handles.items.size(), call.Length(call.info().Parameter(Role::kNewHandles)));
         ++i) {
      resources_.Bind(handles[i].object, call.Get<void**>(Role::kNewHandles)[i]);
    }
    if (const Value& point = record.Output(Param::kSyncPoint); !point.null()) {
      resources_.SyncPoint(record[Param::kCommandBuffer].object, point.number) = live.Output(Param::kSyncPoint);
    }
    if (record.info().result_kind != ObjectKind::kBuffer ||
        PropertyOf(record[Role::kProperties], CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 0) == 0)
      return;
    const OwnCalls own;
    void* address = nullptr;
    target_.probes.GetMemObjectInfo(static_cast<cl_mem>(call.result()), CL_MEM_DEVICE_ADDRESS_EXT, sizeof address,
                                    static_cast<void*>(&address), nullptr);
    resources_.BindDeviceAddress(record.result.object, address);
  }

  void Track(const CallRecord& record, const Call& call) {
    const Function function = record.function;
    if (function == Function::kCreateUserEvent) user_events_.insert(record.result.object);
    if (function == Function::kSetUserEventStatus) user_events_.erase(record[Param::kEvent].object);
    if (record.info().result_kind == ObjectKind::kQueue) queues_[static_cast<cl_command_queue>(call.result())] = 1;
    if (function != Function::kRetainCommandQueue && function != Function::kReleaseCommandQueue) return;
    const auto queue = queues_.find(call.Get<cl_command_queue>(Param::kCommandQueue));
    if (queue == queues_.end()) return;
    queue->second += function == Function::kRetainCommandQueue ? 1 : -1;
    if (queue->second == 0) queues_.erase(queue);
  }

  void Rank(const RerunFinding& difference) {
    KernelError& kernel = report_.kernels[difference.check.writer.kernel];
    const uint64_t launch = difference.check.call;
    if (std::exchange(last_ranked_, launch) != launch) ++kernel.launches;
    kernel.error = std::max(kernel.error, difference.error);
    if (difference.count == 0) return;
    if (std::exchange(last_differing_, launch) != launch) ++kernel.differing_launches;
    if (!kernel.worst || difference.error > kernel.worst->error) kernel.worst = difference;
  }

  [[noreturn]] void Fail(const plan::Call& planned, const Call& call, const std::string& reason) const {
    const auto label = [&](ObjectName name) {
      const bool launched = name.kind == ObjectKind::kKernel && !planned.kernel.empty();
      return launched ? Format("{} {}", ToString(name), Quote(planned.kernel)) : ToString(name);
    };
    std::vector<std::string> lines = {
        Format("call {}{} {} here: {}", planned.record.number,
               planned.origin == plan::Call::Origin::kRecorded ? "" : ", or a step that rerun adds to it,",
               call.status() == CL_SUCCESS ? "gives null" : "fails with " + StatusName(call.status()),
               FormatEntry(planned.record, label)),
        reason, device_.Explain(planned, call)};
    std::erase(lines, "");
    throw CannotRerun(Join(lines, "\n"));
  }

  const size_t process_;
  const RerunTarget& target_;
  const RerunOptions& options_;
  RerunReport& report_;
  Resources resources_;
  Printing printing_;
  Device device_{target_.probes, target_.device};
  std::map<cl_command_queue, int> queues_;
  std::set<ObjectName> user_events_;  // Those that are not set.
  std::map<ObjectName, std::shared_ptr<const Ranges>> last_unwritten_;
  uint64_t last_ranked_ = 0;
  uint64_t last_differing_ = 0;
};

// A fix that was never tried must not look like one that changed nothing.
void RequireEditsUsed(const PlanOptions& options, const std::set<std::string>& used) {
  for (const auto& [name, source] : options.sources) {
    if (used.contains(name)) continue;
    throw Error(
        Format("--source: the trace has no kernel or program {} that gets built; a build that failed in the recording "
               "is not made again",
               Quote(name)));
  }
  for (const std::string& option : options.remove_options) {
    if (!used.contains(option)) throw Error(Format("--remove-option: no build in the trace has {}", Quote(option)));
  }
  for (const auto& [name, type] : options.types) {
    if (!used.contains(name)) throw Error(Format("--type: nothing that is compared is called {}", Quote(name)));
  }
}

}  // namespace
}  // namespace rerun

RerunReport Rerun(const TraceReader& trace, const RerunTarget& target, const RerunOptions& options) {
  RerunReport report{.device = DescribeDevice(target.probes, target.device).Text(CL_DEVICE_NAME),
                     .processes = trace.processes().size(),
                     .isolated = options.plan.isolate};
  if (trace.devices().size() > 1) {
    report.Remark(Format("the trace was made on {} devices, and all ran on this one", trace.devices().size()));
  }
  if (trace.header().passthrough) {
    report.Remark("the trace was made with --passthrough, so it may lack calls that the program made");
  }
  const WithoutPlaces from_a_trace;
  std::set<std::string> used;
  for (size_t process = 0; process < report.processes; ++process) {
    Plan plan(trace, process, options.plan);
    rerun::Executor executor(trace, process, target, options, report);
    try {
      while (std::optional<plan::Action> action = plan.Next()) std::visit(executor, *action);
      executor.JudgePrinted(trace, plan);
    } catch (const CannotRerun& failure) {
      executor.Drain();
      report.failures.push_back((report.processes > 1 ? Format("process {}, ", process + 1) : "") + failure.what());
    } catch (...) {
      executor.Drain();
      throw;
    }
    used.insert(plan.used_edits().begin(), plan.used_edits().end());
  }
  if (!report.failures.empty()) return report;
  for (const auto& [name, type] : options.plan.types) {
    if (options.allow_unused_types) used.insert(name);
  }
  rerun::RequireEditsUsed(options.plan, used);
  if (options.plan.isolate && report.checks == 0) {
    throw Error(Format("--isolate needs snapshots, and {} has none to compare; record with --snapshots", trace.path()));
  }
  return report;
}

}  // namespace cltape
