#include "analysis/arrays/array_place.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "analysis/walk/launched_kernels.h"
#include "analysis/walk/record_walk.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

using LaunchVisitor = std::function<bool(const TracedCall&, const std::vector<LaunchedKernel>&)>;

void ForEachLaunch(const TraceReader& trace, size_t process, const LaunchVisitor& visit) {
  Model model;
  FollowRecords(trace, process, model, [&](const Record& record, const Step& step) {
    const auto* call = std::get_if<TracedCall>(&record.body);
    return call == nullptr || !IsLaunch(call->function) || visit(*call, KernelsOf(*call, step));
  });
}

std::vector<uint64_t> GridOf(const TracedCall& launch) {
  std::vector<uint64_t> grid;
  for (const Value& size : launch[Param::kGlobalWorkSize].items) grid.insert(grid.begin(), size.number);
  while (!grid.empty() && grid.front() == 1) grid.erase(grid.begin());
  return grid;
}

std::optional<NumericType> PointeeOf(const LaunchedKernel::Argument& argument) {
  return argument.declared != nullptr ? argument.declared->Pointee() : std::nullopt;
}

bool IsChosen(const LaunchedKernel::Argument& argument, const ArrayChoice& choice) {
  if (argument.memory() == nullptr) return false;
  if (choice.object) return argument.memory()->name == choice.object;
  return WholeNumber(choice.argument) == argument.index ||
         (argument.declared != nullptr && argument.declared->name == choice.argument);
}

// What one launch has of the choice.
struct LaunchMatch {
  ArrayPlace place;
  std::set<std::pair<ObjectName, uint64_t>> chosen = {};  // Several only in a command buffer.
  std::vector<std::string> offered = {};
};

void AddArguments(const TracedCall& call, const LaunchedKernel& launched, const ArrayChoice& choice,
                  LaunchMatch& match) {
  ArrayPlace& place = match.place;
  for (const LaunchedKernel::Argument& argument : launched.arguments) {
    if (argument.memory() == nullptr) continue;
    const std::string name = argument.declared != nullptr ? argument.declared->name : "";
    match.offered.push_back(std::to_string(argument.index) + (name.empty() ? "" : " " + Quote(name)));
    if (!IsChosen(argument, choice)) continue;
    const uint64_t offset = choice.object ? 0 : argument.setting->value.number;
    if (!match.chosen.emplace(argument.memory()->name, offset).second) continue;
    place.object = argument.memory()->name;
    place.offset = offset;
    place.kernel = launched.kernel->function_name;
    place.argument = argument.index;
    place.argument_name = name;
    place.type = PointeeOf(argument);
    place.grid = GridOf(call);
  }
}

[[noreturn]] void RefuseMissingLaunch(const TraceReader& trace, const ArrayChoice& choice,
                                      const std::map<std::string, uint64_t>& launches) {
  if (choice.moment.call != 0) {
    throw Error(Format("call {} is no launch{}; 'cltape dump --function \"clEnqueue*Kernel\"' lists those",
                       choice.moment.call, choice.kernel.empty() ? "" : " of kernel " + Quote(choice.kernel)));
  }
  if (const auto found = launches.find(choice.kernel); found != launches.end()) {
    throw Error(Format("{} launches kernel {} only {}, and this is launch {} of it", trace.path(), Quote(choice.kernel),
                       Plural(found->second, "time"), choice.nth));
  }
  std::vector<std::string> names;
  names.reserve(launches.size());
  for (const auto& [name, count] : launches) names.push_back(Quote(name, 80));
  throw Error(Format("{} launches no kernel {}{}", trace.path(), Quote(choice.kernel),
                     names.empty() ? "" : "; it launches " + Join(names, ", ")));
}

}  // namespace

std::string ArrayPlace::Text() const {
  std::string text = ToString(object) + (offset != 0 ? Format("+{}", offset) : "");
  text += moment.call == 0 ? " in the end" : Format(" {} call {}", moment.before ? "before" : "after", moment.call);
  if (!argument) return text;
  return Format("{}, argument {}{} of kernel {}", text, *argument,
                argument_name.empty() ? "" : " " + Quote(argument_name), Quote(kernel));
}

ArrayPlace LocateArray(const TraceReader& trace, size_t process, const ArrayChoice& choice) {
  ArrayPlace plain{.process = process, .object = choice.object, .moment = choice.moment};
  const uint64_t number = choice.moment.call;
  if (number == 0 && choice.kernel.empty()) {
    if (!choice.object) throw Error("--argument needs a launch; give its --call, or --kernel for that kernel's last");
    return plain;
  }
  std::map<std::string, uint64_t> launches;
  std::optional<LaunchMatch> found;
  ForEachLaunch(trace, process, [&](const TracedCall& call, const std::vector<LaunchedKernel>& kernels) {
    const bool ran = call.succeeded() || !call.returned;
    std::set<std::string> counted;
    std::optional<LaunchMatch> match;
    for (const LaunchedKernel& launched : kernels) {
      const std::string& name = launched.kernel->function_name;
      if (ran && counted.insert(name).second) ++launches[name];
      if (!choice.kernel.empty() && name != choice.kernel) continue;
      if (number != 0 ? call.number != number : !ran || (choice.nth != 0 && launches[name] != choice.nth)) continue;
      if (!match) match.emplace(LaunchMatch{plain}).place.kernel = name;
      AddArguments(call, launched, choice, *match);
    }
    if (!match) return true;
    match->place.moment.call = call.number;
    match->place.nth = ran ? launches[match->place.kernel] : 0;
    found = std::move(match);
    return number == 0 && choice.nth == 0;
  });
  if (!found && choice.object && choice.kernel.empty()) return plain;
  if (!found) RefuseMissingLaunch(trace, choice, launches);
  const std::string launch = Format("call {} of {}", found->place.moment.call, trace.path());
  if (found->chosen.size() > 1) {
    throw Error(
        Format("{} runs a command buffer, in which argument {} is several objects; add --kernel, or use --object",
               launch, Quote(choice.argument)));
  }
  if (!found->place.object) {
    throw Error(Format("{} has no argument {} that is a buffer, an image or SVM{}", launch, Quote(choice.argument),
                       found->offered.empty() ? "" : "; those are " + Join(found->offered, ", ")));
  }
  return found->place;
}

void InferType(const TraceReader& trace, ArrayPlace& place) {
  if (place.type || place.object.kind == ObjectKind::kImage) return;
  ForEachLaunch(trace, place.process, [&](const TracedCall& call, const std::vector<LaunchedKernel>& kernels) {
    if (place.type && place.moment.call != 0 && call.number > place.moment.call) return false;
    for (const LaunchedKernel& launched : kernels) {
      for (const LaunchedKernel::Argument& argument : launched.arguments) {
        Memory* memory = argument.memory();
        if (memory == nullptr || (memory->name != place.object && memory->root().name != place.object)) continue;
        if (!PointeeOf(argument)) continue;
        place.type = PointeeOf(argument);
        if (!place.argument) place.grid = GridOf(call);
      }
    }
    return true;
  });
}

ArrayPlace CounterpartIn(const TraceReader& other, size_t process, const ArrayPlace& place) {
  if (place.moment.call != 0 && place.nth == 0) {
    throw Error(Format("call {} ran no kernel, so it can't be found in {}; choose a launch, or leave out --call",
                       place.moment.call, other.path()));
  }
  ArrayChoice choice{.moment = {0, place.moment.before}, .kernel = place.kernel, .nth = place.nth};
  // With --object, SVM counts from its start wherever the argument points.
  if (place.argument && (place.object.kind != ObjectKind::kSvm || place.offset != 0)) {
    choice.argument = std::to_string(*place.argument);
  } else {
    choice.object = place.object;
  }
  ArrayPlace counterpart = LocateArray(other, process, choice);
  counterpart.type = place.type;
  counterpart.grid = place.grid;
  return counterpart;
}

}  // namespace cltape
