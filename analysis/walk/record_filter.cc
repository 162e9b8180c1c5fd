#include "analysis/walk/record_filter.h"

#include <algorithm>
#include <optional>

#include "base/os/file.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

std::pair<uint64_t, uint64_t> FilterRange(std::string_view word) {
  const size_t dash = word.find('-');
  const std::string_view from = word.substr(0, dash);
  const std::string_view to = word.substr(dash + 1);
  const std::pair range(from.empty() ? 1 : WholeNumber(from).value_or(0),
                        to.empty() ? UINT64_MAX : WholeNumber(to).value_or(0));
  if (range.first == 0 || range.second < range.first || word == "-") {
    throw Error(Format("{} is not a call or a range of calls, such as 14, 10-20 or 10-", Quote(word)));
  }
  return range;
}

bool FitsPattern(const std::string& pattern, const std::string& name) {
  return pattern == name || MatchesGlob(pattern, name);
}

}  // namespace

ObjectName ObjectNamed(const std::string& word) {
  const std::optional<ObjectName> name = ParseObjectName(word);
  if (!name) throw Error(Format("{} is not an object such as buffer#3", Quote(word)));
  return *name;
}

RecordFilter::RecordFilter(FilterWords words) : words_(std::move(words)) {
  for (const std::string& word : words_.calls) calls_.push_back(FilterRange(word));
  for (const std::string& word : words_.objects) objects_.push_back(ObjectNamed(word));
  for (const std::string& word : words_.threads) {
    if (threads_.emplace_back(WholeNumber(word).value_or(0)) == 0)
      throw Error(Format("{} is not a thread's number", Quote(word)));
  }
  for (const std::string& pattern : words_.functions) {
    const auto fits = [&](const FunctionInfo& info) { return FitsPattern(pattern, std::string(info.name)); };
    if (std::ranges::none_of(kFunctions, fits)) {
      throw Error(Format("{} matches no function; write a name such as clFinish, or 'clEnqueue*'", Quote(pattern)));
    }
  }
  narrows_ =
      !calls_.empty() || !objects_.empty() || !threads_.empty() || !words_.functions.empty() || !words_.kernels.empty();
}

bool RecordFilter::BeginProcess(size_t process) {
  kept_.clear();
  return words_.process == 0 || static_cast<size_t>(words_.process) == process + 1;
}

bool RecordFilter::Keeps(const Record& record, const Step& step) {
  if (!narrows_) return true;
  const auto* call = std::get_if<TracedCall>(&record.body);
  if (call == nullptr) {
    return std::visit(
        [&](const auto& body) {
          if constexpr (requires { body.call; }) return kept_.contains(body.call);
          return false;
        },
        record.body);
  }
  if (!Matches(*call, record.thread, step)) return false;
  kept_.insert(call->number);
  return kept_any_ = true;
}

bool RecordFilter::Matches(const TracedCall& call, uint32_t thread, const Step& step) const {
  const auto meets = [](const auto& wanted, auto test) { return wanted.empty() || std::ranges::any_of(wanted, test); };
  const auto involves = [&](auto test) {
    return std::ranges::any_of(step.uses, test, &Use::object) || std::ranges::any_of(step.created, test);
  };
  const auto has_kernel = [&](const std::string& pattern) {
    return involves([&](const ObjectPtr& object) {
      const KernelObject* kernel = As<KernelObject>(object);
      return kernel != nullptr && FitsPattern(pattern, kernel->function_name);
    });
  };
  // A buffer's bytes are also reached through its sub-buffers, and the images made from it.
  const auto has_object = [&](ObjectName name) {
    return involves([&](const ObjectPtr& object) {
      Memory* memory = As<Memory>(object);
      return object->name == name || (memory != nullptr && memory->root().name == name);
    });
  };
  return meets(calls_, [&](const auto& range) { return range.first <= call.number && call.number <= range.second; }) &&
         meets(threads_, [&](uint64_t wanted) { return wanted == thread; }) &&
         meets(words_.functions,
               [&](const std::string& pattern) { return FitsPattern(pattern, std::string(call.info().name)); }) &&
         meets(words_.kernels, has_kernel) && meets(objects_, has_object);
}

}  // namespace cltape
