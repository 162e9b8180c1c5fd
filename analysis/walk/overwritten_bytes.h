// The bytes of a download that another read overwrote in the host's memory. They say nothing about the device.
#pragma once

#include <utility>

#include "base/bytes/ranges.h"
#include "cltape/records.h"

namespace cltape {

inline Ranges OverwrittenBytes(const Transfer& transfer) {
  if (transfer.purpose != Purpose::kDownload) return {};
  Ranges ranges;
  for (const Feed& feed : transfer.feeds) ranges.push_back(feed.range);
  return Normalized(std::move(ranges));
}

}  // namespace cltape
