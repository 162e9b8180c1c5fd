#include "cltape/object_name.h"

#include <algorithm>
#include <array>

#include "base/text/parse.h"

namespace cltape {
namespace {

constexpr std::array<std::string_view, kObjectKindCount> kKindNames = {
    "object", "platform",       "device",          "context",   "queue",      "buffer",
    "image",  "pipe",           "sampler",         "program",   "kernel",     "event",
    "svm",    "command_buffer", "mutable_command", "semaphore", "accelerator"};

}  // namespace

std::string_view ToString(ObjectKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::string ToString(ObjectName name) { return std::string(ToString(name.kind)) + '#' + std::to_string(name.number); }

std::optional<ObjectName> ParseObjectName(std::string_view text) {
  const size_t mark = text.find('#');
  const auto* kind = std::find(kKindNames.begin() + 1, kKindNames.end(), text.substr(0, mark));
  if (mark == std::string_view::npos || kind == kKindNames.end()) return std::nullopt;
  const uint64_t number = WholeNumber<uint64_t>(text.substr(mark + 1)).value_or(0);
  if (number == 0) return std::nullopt;
  return ObjectName{static_cast<ObjectKind>(kind - kKindNames.begin()), number};
}

}  // namespace cltape
