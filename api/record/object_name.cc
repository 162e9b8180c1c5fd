#include "cltape/object_name.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace cltape {
namespace {

constexpr std::array<std::string_view, kObjectKindCount> kKindNames = {
    "object", "platform", "device",  "context", "queue", "buffer", "image",
    "pipe",   "sampler",  "program", "kernel",  "event", "svm"};

}  // namespace

std::string_view ToString(ObjectKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::string ToString(ObjectName name) { return std::string(ToString(name.kind)) + '#' + std::to_string(name.number); }

std::optional<ObjectName> ParseObjectName(std::string_view text) {
  const size_t mark = text.find('#');
  const auto* kind = std::find(kKindNames.begin() + 1, kKindNames.end(), text.substr(0, mark));
  if (mark == std::string_view::npos || kind == kKindNames.end()) return std::nullopt;
  ObjectName name{static_cast<ObjectKind>(kind - kKindNames.begin())};
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + mark + 1, end, name.number).ptr != end || name.number == 0) return std::nullopt;
  return name;
}

}  // namespace cltape
