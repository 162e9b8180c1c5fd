// Which bytes of some memory need to be compared again. It keeps the cost of a small launch on a large host_ptr small.
#pragma once

#include <optional>

#include "base/bytes/interval_map.h"
#include "base/os/memory/written_pages.h"

namespace cltape::sim {

class WrittenBytes {
 public:
  explicit WrittenBytes(Range addresses) : addresses_(addresses) {}

  // The parts of a range that anyone may have written since they were last taken; all of it, if that is not known.
  // Both count from the start of the memory.
  Ranges Take(Range range);
  void PutBack(Range range) { not_taken_.Set(range, true); }

 private:
  Range addresses_;
  int calls_without_pages_ = 0;
  std::optional<WrittenPages> pages_;
  IntervalMap<bool> not_taken_;
};

}  // namespace cltape::sim
