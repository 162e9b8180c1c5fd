// Matches a call against the matchers of a specification, and says in OpenCL's words what differs.
#include <charconv>
#include <sstream>

#include "base/text/text.h"
#include "cltape/internal/mock_spec.h"
#include "testkit/mock/mockers.h"

namespace cltape::internal {
namespace {

std::string DescriptionOf(const CallCondition& condition) {
  std::ostringstream text;
  condition.DescribeTo(&text);
  return text.str();
}

// "is equal to 4139" becomes "is equal to CL_DEVICE_NAME".
std::string WithConstants(std::string_view text, EnumGroup group) {
  constexpr std::string_view kBefore = "equal to ";
  std::string named;
  for (size_t at = text.find(kBefore); at != std::string_view::npos; at = text.find(kBefore)) {
    named += text.substr(0, at + kBefore.size());
    text.remove_prefix(at + kBefore.size());
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc()) continue;
    named += EnumName(group, static_cast<uint64_t>(value));
    text.remove_prefix(end - text.data());
  }
  return named += text;
}

}  // namespace

CallCondition::~CallCondition() = default;

CallPattern::CallPattern(Mockers& mockers, Function function) : mockers_(mockers), function_(function) {}
CallPattern::CallPattern(CallPattern&& other) noexcept = default;
CallPattern::~CallPattern() = default;

void CallPattern::Adopt(const CallCondition* condition) { conditions_.emplace_back(condition); }

// It stops at the first difference, as GoogleMock does: a later matcher may rely on an earlier one.
bool CallPattern::MatchAndExplain(const Call& call, std::ostream* explanation) const {
  for (const auto& condition : conditions_) {
    testing::StringMatchResultListener details;
    testing::internal::DummyMatchResultListener silent;
    testing::MatchResultListener* listener = &silent;
    if (explanation != nullptr) listener = &details;
    if (condition->MatchAndExplain(call, listener)) continue;
    if (explanation == nullptr) return false;
    std::vector<std::string> parts;
    if (const int position = condition->position(); position != CallCondition::kAllArguments) {
      parts.push_back(
          Format("{} is {}", call.info().parameters[position].name, MockCall::Current().ArgumentText(position)));
    }
    if (!details.str().empty()) parts.push_back(mockers_.known().WithNames(details.str()));
    *explanation << Join(parts, ", ");
    return false;
  }
  return true;
}

void CallPattern::DescribeTo(std::ostream* out) const {
  const std::string wildcard = testing::DescribeMatcher<int>(testing::_);
  std::vector<std::string> parts;
  for (const auto& condition : conditions_) {
    const std::string text = mockers_.known().WithNames(DescriptionOf(*condition));
    if (text == wildcard) continue;
    if (condition->position() == CallCondition::kAllArguments) {
      parts.push_back("the arguments " + text);
      continue;
    }
    const ParameterInfo& parameter = Info(function_).parameters[condition->position()];
    parts.push_back(Format("{} {}", parameter.name,
                           parameter.group != EnumGroup::kNone ? WithConstants(text, parameter.group) : text));
  }
  // Each further line stands under the first, which follows GoogleMock's "    Expected args: ".
  *out << (parts.empty() ? "are anything" : Join(parts, "\n                   "));
}

}  // namespace cltape::internal
