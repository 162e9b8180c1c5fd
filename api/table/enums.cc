#include "cltape/enums.h"

#include <algorithm>

#include "base/text/text.h"

namespace cltape {
namespace {

// The table keeps each group's entries together, in the order of the groups.
template <typename Entry>
auto InGroup(std::span<const Entry> entries, EnumGroup group) {
  return std::ranges::equal_range(entries, group, {}, &Entry::group);
}

std::string FlagNames(EnumGroup group, uint64_t value) {
  std::vector<std::string> names;
  for (const Constant& constant : InGroup(AllConstants(), group)) {
    const auto bits = static_cast<uint64_t>(constant.value);
    if (bits == 0 || (value & bits) != bits) continue;
    names.emplace_back(constant.name);
    value &= ~bits;
  }
  if (value != 0) names.push_back(Format("{:#x}", value));
  return names.empty() ? "0" : Join(names, "|");
}

}  // namespace

QueryInfo FindQuery(EnumGroup group, uint64_t name) {
  // One call asks about its query many times.
  constinit thread_local const QueryInfo* last = nullptr;
  if (last != nullptr && last->name == name && last->group == group) return *last;
  for (const QueryInfo& query : InGroup(AllQueries(), group)) {
    if (query.name == name) return *(last = &query);
  }
  return {.group = group, .name = static_cast<cl_uint>(name)};
}

size_t ElementSize(AnswerType type) {
  switch (type) {
    case AnswerType::kUnknown:
    case AnswerType::kText:
    case AnswerType::kCode:
      return 1;
    case AnswerType::kUint:
    case AnswerType::kFloat:
    case AnswerType::kEnum:
    case AnswerType::kVersion:
      return sizeof(cl_uint);
    case AnswerType::kNameVersion:
      return sizeof(cl_name_version);
    default:
      return sizeof(cl_ulong);
  }
}

std::string EnumName(EnumGroup group, uint64_t value) {
  const auto signed_value = static_cast<int64_t>(value);
  for (const Constant& constant : InGroup(AllConstants(), group)) {
    if (constant.value == signed_value) return std::string(constant.name);
  }
  if (IsFlags(group)) return FlagNames(group, value);
  if (group == EnumGroup::kExecutionStatus && signed_value < 0) return EnumName(EnumGroup::kStatus, value);
  return signed_value < 0x100 ? std::to_string(signed_value) : Format("{:#x}", value);
}

std::string StatusName(cl_int status) { return EnumName(EnumGroup::kStatus, static_cast<uint64_t>(status)); }

}  // namespace cltape
