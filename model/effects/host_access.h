// The host memory that each call touches. A region is given only if it lies inside its object.
#pragma once

#include <optional>
#include <vector>

#include "model/state/model.h"

namespace cltape {

struct HostAccess {
  char* base = nullptr;
  Region region;        // From `base`.
  ObjectPtr memory;     // The object at the other end; null if the call creates it.
  bool mapped = false;  // The bytes stand for the object's own, so the host may have changed only some.
  Region place = {};    // Where the same bytes lie in the object; images count as tightly packed.

  const char* begin() const { return base + region.offset; }
  const char* end() const { return base + region.span().end(); }
};

// What the call hands to the device: a write, a host_ptr, or a write mapping that it unmaps.
std::optional<HostAccess> Upload(const CallRecord& call, const Step& step);

// What the device hands to the host: a read, a map, or fresh fine-grained SVM. Needs the call's
// outcome, and a step that has not ended.
std::optional<HostAccess> Download(const CallRecord& call, const Step& step);

// Memory that a command uses while the host can reach it too: fine-grained SVM, the host_ptr of
// CL_MEM_USE_HOST_PTR, and open mappings. Bytes may cross there with no call that says so.
struct SharedAccess : HostAccess {
  bool host_writes = false;
  bool device_writes = false;
};
std::vector<SharedAccess> SharedAccesses(const CallRecord& call, const Step& step);

// The bytes of its object that a use touches, if the call says exactly; images count as tightly packed.
std::optional<Region> TouchedRegion(const CallRecord& call, const Use& use);

// Where a map's pointer points in its object, and the pixels or bytes behind the pointer.
uint64_t MapOffset(const CallRecord& call, const Memory& memory);
std::optional<Region> MappedRegion(const CallRecord& call, const Memory& memory);

}  // namespace cltape
