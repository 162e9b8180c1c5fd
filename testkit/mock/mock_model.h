// What a mock knows of the program: its objects, and the filled reads that it has not yet waited for.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "model/effects/effects.h"
#include "model/state/model.h"

namespace cltape::internal {

struct FilledRead {
  HostAccess target;
  std::string bytes;   // Packed.
  CommandPtr command;  // Null if it has no queue to wait for.
};

// `mutex` guards all of it. Matchers take it under GoogleMock's lock, so it is never held while a matcher, an action
// or a backend runs.
struct MockModel {
  std::mutex mutex;
  Model model;
  uint64_t calls = 0;
  std::vector<FilledRead> reads;

  // Writes the reads that the program can now know to be complete.
  void DeliverReads();

  // GoogleMock's matchers print handles as addresses. Puts the names of known objects in their place. Takes `mutex`.
  std::string WithNames(std::string_view text);
};

}  // namespace cltape::internal
