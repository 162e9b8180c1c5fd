// Hazards are the bugs that the simulator reports: uses that OpenCL leaves undefined, though some devices allow them.
//
//   for (const cltape::Hazard& hazard : device.hazards()) std::cout << hazard.message << '\n';
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/error.h"

namespace cltape {

// docs/simulator.md and docs/kernel-checks.md have each kind, with its cure.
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
  kFailedBuild,
  kKernelRace,
  kMisalignedAccess,
  kNullPointer,
  kWriteOnlyRead,
  kBarrierDivergence,
  kUnawaitedCopy,
  kSameImage,
  kEndlessKernel,
  kSharedHostPtr,
  kCountedTerminator,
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

// What a correct program may do too, so that only the way in which it ends gives it a meaning. Each text is a whole
// message.
struct Suspicions {
  std::vector<std::string> hazards = {};  // These count if the program fails.
  std::vector<std::string> notes = {};    // These are no faults, but may tell why it failed.
  std::string failed_build = {};          // A hazard, unless some process of the run has launched a kernel.
  bool launched = false;

  // The hazards, and then the notes.
  std::vector<std::string> IfFailed() const;
};

// what() has a line for each hazard.
class HazardError : public Error {
 public:
  using Error::Error;
};

}  // namespace cltape
