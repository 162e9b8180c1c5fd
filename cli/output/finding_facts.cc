#include "cli/output/finding_facts.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text/parse.h"

namespace cltape::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::string_view Trimmed(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

// "  ROLE  FILE:LINE, in f()" for a call, and "  ROLE  FILE:LINE  TEXT" for a kernel's line.
std::optional<FindingFacts::Place> PlaceIn(std::string_view line) {
  if (!line.starts_with("  ")) return std::nullopt;
  line = Trimmed(line);
  const size_t gap = line.find("  ");
  if (gap == kNowhere) return std::nullopt;
  const std::string_view role = line.substr(0, gap);
  const std::string_view rest = Trimmed(line.substr(gap));
  const bool is_call = role.ends_with(" at") || role == "from";
  const std::string_view place = rest.substr(0, std::min(is_call ? rest.rfind(", in ") : kNowhere, rest.find("  ")));
  const size_t colon = place.rfind(':');
  const auto number = colon != kNowhere ? WholeNumber<uint32_t>(place.substr(colon + 1)) : std::nullopt;
  if (number.value_or(0) == 0) return std::nullopt;
  const std::string_view after = rest.substr(place.size());
  return FindingFacts::Place{std::string(role), std::string(place.substr(0, colon)), *number,
                             std::string(after.starts_with("  ") ? Trimmed(after) : "")};
}

std::string_view SubjectIn(std::string_view fact) {
  constexpr std::string_view kKernel = ", kernel \"";
  if (const size_t at = fact.find(kKernel); at != kNowhere) {
    fact.remove_prefix(at + kKernel.size());
    return fact.substr(0, fact.find('"'));
  }
  for (size_t at = fact.find("cl"); at != kNowhere && at + 2 < fact.size(); at = fact.find("cl", at + 1)) {
    if (std::isupper(static_cast<unsigned char>(fact[at + 2])) != 0)
      return fact.substr(at, fact.find_first_of("() ,", at) - at);
  }
  return {};
}

}  // namespace

FindingFacts::FindingFacts(std::string_view message) {
  const std::vector<std::string_view> lines = SplitAt(message, '\n');
  const std::vector<std::string_view> parts = SplitAt(lines.front(), ':');
  kind = parts[0] == "hazard" && parts.size() > 2       ? Trimmed(parts[1])
         : parts[0] == "mismatch" || parts[0] == "leak" ? parts[0]
                                                        : "failure";
  subject = SubjectIn(lines.front());
  for (const std::string_view line : lines) {
    if (std::optional<Place> place = PlaceIn(line)) places.push_back(std::move(*place));
  }
}

}  // namespace cltape::cli
