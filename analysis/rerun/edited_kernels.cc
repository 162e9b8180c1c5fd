#include "analysis/rerun/edited_kernels.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "analysis/walk/record_walk.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/basic_simulator.h"
#include "cltape/comparison.h"
#include "cltape/recorded_devices.h"
#include "model/places/call_place.h"
#include "recorder/data/build_inputs.h"

namespace cltape {
namespace {

constexpr std::string_view kCannotCheck = "the edited kernels can't be checked";

struct SimulatedRun {
  RerunReport report;
  std::multimap<std::string, std::string> hazards;  // By kind and kernel, since an edit moves the lines.
};

SimulatedRun Simulate(const TraceReader& trace, const DeviceProfile& device, Tolerance tolerance) {
  SimulatedRun run;
  std::string latest;
  SimulatorOptions simulating;
  simulating.on_suppressible = [&](const std::string& entry, const std::string&) {
    latest = entry.substr(0, entry.rfind(' '));
  };
  simulating.on_hazard = [&](const Hazard& hazard) { run.hazards.emplace(latest, hazard.message); };
  BasicSimulator simulator({device}, simulating);
  run.report = Rerun(trace, {simulator, simulator, DevicesOf(simulator).at(0)},
                     {.plan = {.snapshots = false, .simulated = true}, .tolerance = tolerance});
  try {
    if (run.report.failures.empty()) simulator.Verify();
  } catch (const HazardError&) {  // They are in the list.
  }
  return run;
}

// Call numbers and names can differ between the two traces.
std::vector<uint64_t> BoundsOf(const Unwritten& part) {
  std::vector<uint64_t> bounds;
  for (const Range range : *part.ranges) bounds.insert(bounds.end(), {range.offset, range.size});
  return bounds;
}

// The source and options of each. A rerun leaves these out, and the replay has given their recorded errors.
std::set<std::string> FailedBuilds(const TraceReader& trace) {
  std::set<std::string> failed;
  for (size_t process = 0; process < trace.processes().size(); ++process) {
    std::map<ObjectName, Data> sources;
    ForEachCall(trace, process, [&](const TracedCall& call) {
      for (const Transfer& transfer : call.transfers) {
        if (transfer.purpose == Purpose::kSource) sources[call.result.object] = transfer.data;
      }
      if (call.info().category == Category::kBuild && !call.succeeded())
        failed.insert(WithoutIncludePaths(call[Role::kOptions].bytes) +
                      trace.Read(sources[call[Param::kProgram].object]));
    });
  }
  return failed;
}

std::string Indented(std::string text) {
  while (text.ends_with('\n')) text.pop_back();
  return "\n  " + boost::replace_all_copy(text, "\n", "\n  ");
}

// Without its advice, which is for the options of `cltape rerun`.
std::string DifferenceOf(const RerunReport& report) {
  const auto advises = [](std::string_view line) {
    return std::ranges::any_of(
        std::array{"--type", "--snapshots", "--source", "--finish-each", "--no-printed", "--sim"},
        [&](const char* option) { return line.find(option) != std::string_view::npos; });
  };
  std::string text;
  const std::string whole = ToString(report);
  for (const std::string_view line : SplitAt(whole, '\n')) {
    if (!advises(line)) text += Format("{}\n", line);
  }
  return Indented(text);
}

// Only a trace of one process tells whose call a number is.
std::string WithPlaces(const TraceReader& trace, const std::string& text) {
  return text + PlaceLinesFor(text, [&](uint64_t number) {
           std::string place;
           if (trace.processes().size() != 1) return place;
           ForEachCall(trace, 0, [&](const TracedCall& call) {
             if (call.number == number) place = call.place;
           });
           return place;
         });
}

}  // namespace

std::string JudgeEditedKernels(const EditedKernels& edit) {
  const Comparison comparison = CompareTraces(edit.recorded, edit.replayed, edit.ignore);
  if (comparison.call_differences == 0 && comparison.input_differences == 0) return {};
  const TraceReader recorded(edit.recorded);
  const TraceReader replayed(edit.replayed);
  RequireComplete(replayed, replayed.integrity());
  const std::string record_again = Format("\n  If the change is intended, record again{}{}",
                                          edit.record_command.empty() ? "." : ": ", edit.record_command);
  if (!std::ranges::includes(FailedBuilds(recorded), FailedBuilds(replayed)))
    throw MismatchError("mismatch: the edited code is of a build that failed in the recording" + record_again);

  const DeviceProfile device = DeviceProfile::FromDescription(RecordedDevices(edit.recorded).front());
  SimulatedRun now = Simulate(replayed, device, edit.tolerance);
  const bool is_plain = now.report.agrees() && now.hazards.empty() && now.report.unwritten.empty();
  const SimulatedRun before = is_plain ? now : Simulate(recorded, device, edit.tolerance);
  if (!now.report.failures.empty() && !before.report.failures.empty())
    throw Error(Format("{}, since the simulator can't run the recorded ones:{}", kCannotCheck,
                       Indented(before.report.failures[0])));

  std::string hazards;
  for (const auto& [bug, message] : now.hazards) {
    if (now.hazards.count(bug) > before.hazards.count(bug)) hazards += Indented(message);
  }
  if (!now.report.agrees()) {
    const char* rounding = before.report.agrees()
                               ? ""
                               : "\n  The recorded kernels differ from the device there too. If that "
                                 "is rounding, allow for it: --ulp N; --tolerance X";
    throw MismatchError(Format("mismatch: the edited kernels don't give the recorded results{}{}{}",
                               WithPlaces(replayed, DifferenceOf(now.report) + hazards), rounding, record_again));
  }
  if (!hazards.empty())
    throw MismatchError("mismatch: the edited kernels have a hazard that the recorded ones lack" +
                        WithPlaces(replayed, hazards));
  std::multiset<std::vector<uint64_t>> unwritten_before;
  for (const auto& [result, part] : before.report.unwritten) unwritten_before.insert(BoundsOf(part));
  for (const auto& [result, part] : now.report.unwritten) {
    if (unwritten_before.extract(BoundsOf(part))) continue;
    const std::string text = Format(
        "mismatch: the edited kernels leave bytes of {} unwritten that call {} gets, and that the recorded ones write",
        ToString(std::get<ObjectName>(result)), std::get<1>(result));
    throw MismatchError(WithPlaces(replayed, text) + record_again);
  }

  if (now.report.launches == 0) return "the edited kernels build, and none is launched";
  now.report.undecided_bytes = 0;  // The recorded kernels don't write them either.
  if (now.report.compared_nothing()) throw Error(Format("{}: the trace has no result after a launch", kCannotCheck));
  if (const std::string doubt = now.report.Doubt(); !doubt.empty()) throw Error(Format("{}: {}", kCannotCheck, doubt));
  return Format(
      "the edited kernels give the recorded results on the simulator: {} in {}{}", ByteSize(now.report.compared_bytes),
      Plural(now.report.checks, "result"),
      now.report.tolerated != 0 ? Format(", {} within the tolerance", Plural(now.report.tolerated, "element")) : "");
}

}  // namespace cltape
