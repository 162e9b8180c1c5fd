#include "cltape/hazard.h"

#include <array>
#include <ostream>

#include "base/text/text.h"

namespace cltape {
namespace {

constexpr std::array kHazardNames = {"unmapped-access",    "missing-wait",      "changed-source", "still-mapped",
                                     "read-map-write",     "undefined-read",    "race",           "endless-wait",
                                     "use-after-release",  "missing-build",     "device-limit",   "out-of-bounds",
                                     "read-only-write",    "kernel-fault",      "stale-source",   "failed-build",
                                     "kernel-race",        "misaligned-access", "null-pointer",   "write-only-read",
                                     "barrier-divergence", "unawaited-copy",    "same-image",     "endless-kernel",
                                     "shared-host-ptr",    "counted-terminator"};
static_assert(kHazardNames.size() == static_cast<size_t>(HazardKind::kCountedTerminator) + 1);

}  // namespace

std::string_view ToString(HazardKind kind) { return kHazardNames.at(static_cast<size_t>(kind)); }

HazardKind ParseHazardKind(std::string_view name) {
  for (size_t i = 0; i < kHazardNames.size(); ++i) {
    if (name == kHazardNames[i]) return static_cast<HazardKind>(i);
  }
  throw Error(Format("{} is no kind of hazard; the kinds are {}", Quote(name, 80),
                     Join({kHazardNames.begin(), kHazardNames.end()}, ", ")));
}

std::vector<std::string> Suspicions::IfFailed() const {
  std::vector<std::string> messages = hazards;
  messages.insert(messages.end(), notes.begin(), notes.end());
  return messages;
}

std::ostream& operator<<(std::ostream& out, const Hazard& hazard) { return out << hazard.message; }

}  // namespace cltape
