#include "simulator/hazards/written_bytes.h"

#include <algorithm>

namespace cltape::sim {

Ranges WrittenBytes::Take(Range range) {
  // To ask the system costs a call, and a look at each page's entry. Less than this is as quickly compared.
  if (range.size < std::max(uint64_t{128} << 10, addresses_.size / 512)) return {range};

  // Each page's first write then costs a fault, which pays only for memory that is used often and written in part.
  constexpr int kCallsBeforeAsking = 4;
  const bool first = !pages_;
  if (first && ++calls_without_pages_ <= kCallsBeforeAsking) return {range};
  if (first) pages_.emplace(addresses_);
  const std::optional<Ranges> written = pages_->Take();
  if (!written || (!first && TotalSize(*written) > addresses_.size / 2)) {
    pages_.reset();
    calls_without_pages_ = 0;
    return {range};
  }
  for (const Range part : *written) not_taken_.Set(part, true);
  Ranges taken = not_taken_.Covered(range);
  not_taken_.Erase(range);
  return taken;
}

}  // namespace cltape::sim
