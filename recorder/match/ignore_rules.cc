#include "recorder/match/ignore_rules.h"

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/layout/packing.h"

namespace cltape {
namespace {

[[noreturn]] void Refuse(const std::string& rule, std::string_view why) {
  throw Error(Format("bad ignore rule {}: {}", Quote(rule), why));
}

uint64_t ParseNumber(std::string_view text, const std::string& rule) {
  const int64_t number = WholeNumber<int64_t>(text).value_or(-1);
  if (number < 0) Refuse(rule, Quote(text) + " is not a number");
  return number;
}

Range ParseRange(std::string_view text, const std::string& rule) {
  const size_t dash = text.find('-');
  const uint64_t first = ParseNumber(text.substr(0, dash), rule);
  const uint64_t last = dash == std::string_view::npos ? first : ParseNumber(text.substr(dash + 1), rule);
  if (last < first) Refuse(rule, "the range of bytes ends before it starts");
  return {first, last - first + 1};
}

}  // namespace

bool MakesInheritable(const CallRecord& call) {
  using enum ObjectKind;
  const FunctionInfo& info = call.info();
  if (info.category != Category::kCreate) return false;
  const ObjectKind kind = info.Has(Role::kAnswer) ? info.Parameter(Role::kAnswer).kind : info.result_kind;
  constexpr cl_mem_flags kTable = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
  return kind == kDevice || kind == kContext || kind == kQueue || kind == kProgram || kind == kKernel ||
         kind == kSampler || (info.id == Function::kCreateBuffer && (call[Param::kFlags].number & kTable) == kTable);
}

IgnoreRules::IgnoreRules(const std::vector<std::string>& rules) {
  for (const std::string& rule : rules) Add(rule);
}

IgnoreRules::IgnoreRules(const ReplayOptions& options) : IgnoreRules(options.ignore) {
  reruns_code_ = options.changed_kernels == ChangedKernels::kRerun;
  creations_ = options.inherits_objects;
}

void IgnoreRules::Add(const std::string& rule) {
  const std::vector<std::string_view> fields = SplitAt(rule, ':');
  if (rule == "data" || rule == "source" || rule == "options") {
    (rule == "data" ? data_ : rule == "source" ? source_ : options_) = true;
  } else if (rule == "unreplayable") {
    unreplayable_ = true;
  } else if (fields[0] == "arg" && (fields.size() == 3 || fields.size() == 4) && !fields[1].empty()) {
    arguments_.push_back({std::string(fields[1]), ParseNumber(fields[2], rule),
                          fields.size() == 4 ? ParseRange(fields[3], rule) : kEverything});
  } else if (fields[0] == "data" && fields.size() <= 3) {
    const std::optional<ObjectName> object = ParseObjectName(fields[1]);
    if (!object || !IsMemory(object->kind)) Refuse(rule, "an object is named as in buffer#3, image#1 or svm#2");
    objects_.push_back({ToString(*object), 0, fields.size() == 3 ? ParseRange(fields[2], rule) : kEverything});
  } else {
    Refuse(rule,
           "the rules are arg:KERNEL:INDEX[:FIRST-LAST], data:OBJECT[:FIRST-LAST], data, source, options and "
           "unreplayable");
  }
}

Ranges IgnoreRules::ForArgument(ObjectName kernel, std::string_view function_name, uint64_t index) const {
  Ranges ranges;
  for (const Rule& rule : arguments_) {
    if (rule.index == index && (rule.subject == function_name || rule.subject == ToString(kernel))) {
      ranges.push_back(rule.range);
    }
  }
  return Normalized(ranges);
}

Ranges IgnoreRules::ForData(ObjectName object, const Region& place) const {
  if (data_) return {kEverything};
  Ranges ranges;
  for (const Rule& rule : objects_) {
    if (rule.subject != ToString(object)) continue;
    if (rule.range == kEverything) return {kEverything};
    for (const Range range : Packed({rule.range}, place)) ranges.push_back(range);
  }
  return Normalized(ranges);
}

}  // namespace cltape
