// Valid OpenCL programs from a list of arbitrary numbers. Every command waits for the last one on its
// memory, so the results don't depend on timing.
#pragma once

#include <iosfwd>

#include "recorder/host.h"

namespace cltape::test {

struct Operation {
  enum Kind : uint8_t {
    kWrite,
    kWriteRect,
    kGatedWrite,
    kMapWrite,
    kFill,
    kLaunch,
    kWriteImage,  // These send `value`.
    kRead,
    kReadRect,
    kMapRead,
    kCopy,
    kStage,
    kCopyToImage,
    kCopyFromImage,
    kMarker,
    kFinish,
    kKinds
  };

  // Each is taken modulo what it picks from.
  unsigned kind = 0;
  unsigned queue = 0;
  unsigned buffer = 0;
  unsigned place = 0;
  unsigned ending = 0;  // Blocking, waited for, polled, or left running.
  int value = 0;
};

std::ostream& operator<<(std::ostream& out, const Operation& operation);

// It sees all that it reads, and at the end all its memory.
Program RandomProgram(std::vector<Operation> operations);

}  // namespace cltape::test
