#include "simulator/hazards/host_copy.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "base/os/page_watch.h"
#include "base/os/readable.h"

namespace cltape::sim {

HostCopy::HostCopy(char* host, const Region& region, CallSite created)
    : host_(host), region_(region), seen_(region.span().end(), 0) {
  if (seen_.data() == nullptr) throw std::bad_alloc();
  Accept(region, created);
}

void HostCopy::Accept(const Region& region, CallSite site) {
  const PageWatch::Lift lift(host_ + region.offset, region.span().size);
  if (!IsStillMapped(host_ + region.offset, region.span().size)) return;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    std::memcpy(seen_.data() + offset, host_ + offset, size);
  });
  accepted = site;
}

std::optional<uint64_t> HostCopy::FindChange(Range range) const {
  const PageWatch::Lift lift(host_ + range.offset, range.size);
  if (!IsStillMapped(host_ + range.offset, range.size)) return range.offset;
  std::optional<uint64_t> change;
  region_.ForEachRun({0, region_.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    const Range part = Intersection({offset, size}, range);
    const char* now = host_ + part.offset;
    if (change || part.empty() || std::memcmp(now, seen_.data() + part.offset, part.size) == 0) return;
    change = std::mismatch(now, now + part.size, seen_.data() + part.offset).first - host_;
  });
  return change;
}

bool HostCopy::NoteDeviceWrite(Range range, const char* device, CallSite site) {
  if (!dense()) return false;
  const uint64_t page = PageSize();
  bool news = false;
  for (uint64_t at = range.offset; at < range.end();) {
    const Range part = Intersection({at, page - reinterpret_cast<uintptr_t>(host_ + at) % page}, range);
    if (std::memcmp(device + at, seen_.data() + at, part.size) != 0) {
      news |= stale.Within(part).empty();
      stale.Set(part, true);
      device_writer = site;
    }
    at = part.end();
  }
  return news;
}

}  // namespace cltape::sim
