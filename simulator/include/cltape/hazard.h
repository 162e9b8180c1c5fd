// Hazards are the bugs that the simulator reports: uses that OpenCL leaves undefined, though some devices allow them.
//
//   for (const cltape::Hazard& hazard : device.hazards()) std::cout << hazard.message << '\n';
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "cltape/error.h"

namespace cltape {

// docs/simulator.md has each kind, with its cure.
enum class HazardKind : uint8_t {
  kUnmappedAccess,
  kMissingWait,
  kChangedSource,
  kStillMapped,
  kReadMapWrite,
  kUndefinedRead,
  kRace,
  kEndlessWait,
  kUseAfterRelease,
  kMissingBuild,
  kDeviceLimit,
  kOutOfBounds,
  kReadOnlyWrite,
  kKernelFault,
  kStaleSource,
};

// "unmapped-access".
std::string_view ToString(HazardKind kind);

// Throws Error, which lists the names.
HazardKind ParseHazardKind(std::string_view name);

struct Hazard {
  HazardKind kind = HazardKind::kRace;
  std::string message;  // "hazard: race: ", then the object, the calls and the cure.
};

std::ostream& operator<<(std::ostream& out, const Hazard& hazard);

// what() has a line for each hazard.
class HazardError : public Error {
 public:
  using Error::Error;
};

}  // namespace cltape
