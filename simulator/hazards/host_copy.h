// The host_ptr of CL_MEM_USE_HOST_PTR. As on a discrete GPU it is a second copy, and only a map, an unmap, or a read
// or write with that very pointer brings the two together.
#pragma once

#include <optional>

#include "base/bytes/interval_map.h"
#include "base/os/pages.h"
#include "cltape/internal/region.h"
#include "simulator/objects/object.h"

namespace cltape::sim {

// Offsets are the same in the host's copy and in the device's.
class HostCopy {
 public:
  // `region` has the bytes that belong to the object; the rows of an image may have others between them.
  HostCopy(char* host, const Region& region, CallSite created);

  char* host() const { return host_; }
  bool dense() const { return region_.size() == region_.span().size; }

  // Takes the host's bytes as they are now for granted.
  void Accept(const Region& region, CallSite site);

  // The first byte in the range that the host has changed since then.
  std::optional<uint64_t> FindChange(Range range) const;

  // Marks as stale what the device now has otherwise. Returns whether that is news.
  bool NoteDeviceWrite(Range range, const char* device, CallSite site);

  IntervalMap<bool> stale;
  CallSite accepted;
  CallSite device_writer;

 private:
  char* host_;
  Region region_;
  Pages seen_;
};

}  // namespace cltape::sim
