// The host_ptr of CL_MEM_USE_HOST_PTR. As on a discrete GPU it is a second copy, and only a map, an unmap, or a read
// or write with that very pointer brings the two together. A correct program may refill or free it at many times, so it
// is never protected: what the device changes is poisoned there, and is a hazard only if the program then fails.
#pragma once

#include <memory>
#include <optional>

#include "base/bytes/interval_map.h"
#include "base/os/memory/pages.h"
#include "cltape/internal/region.h"
#include "simulator/hazards/written_bytes.h"
#include "simulator/objects/object.h"

namespace cltape::sim {

class Reporter;

// Offsets are the same in the host's copy and in the device's.
class HostCopy {
 public:
  struct Write {
    Range range;
    CallSite site = {};
    uint64_t element_size = 1;  // Where it is known. An element that changed is poisoned whole, up to a word.
    bool may_poison = true;     // Not if the program may have freed the memory.
    bool by_kernel = false;     // It may have written any part of the range, or none.
  };

  // `region` has the bytes that belong to the object; the rows of an image may have others between them.
  HostCopy(char* host, const char* device, const Region& region, ObjectName owner, CallSite created,
           std::shared_ptr<Reporter> reporter);
  HostCopy(const HostCopy&) = delete;
  HostCopy& operator=(const HostCopy&) = delete;
  ~HostCopy();

  char* host() const { return host_; }

  // What the host's bytes are now counts as unchanged from here on.
  void Accept(const Region& region, CallSite site);

  // The same, but the device's value is kept for a block in which the host has changed nothing.
  void AcceptChanges(const Region& region, CallSite site);

  // The first byte in the range that the host has changed since then. After one, nothing is poisoned any more: the
  // memory may be another's by now.
  std::optional<uint64_t> FindChange(Range range);

  // Poisons what the device has changed, which is stale from then on. Returns whether it has written the host's memory.
  bool NoteDeviceWrite(const Write& write);

  // The host has got a range, or has replaced it on the device, so it is not stale.
  void NoteDownload(Range range);
  void NoteUpload(Range range);

  // Drops the suspicion if the host has overwritten all the poison.
  void Review();

  CallSite accepted;

 private:
  template <typename Visit>
  void ForEachBlock(const Ranges& ranges, Visit visit) const;
  std::optional<uint64_t> FirstChange(Range block) const;

  char* host_;
  const char* device_;
  Region region_;
  ObjectName owner_;
  std::shared_ptr<Reporter> reporter_;
  Pages seen_;  // Each byte of the host has this value, or is poison. Then this is the device's value.
  IntervalMap<bool> stale_;
  uint64_t suspicion_ = 0;
  bool has_lasting_poison_ = false;  // Some lies where neither free() nor a later stack frame would overwrite it.
  bool host_changed_it_ = false;     // Without a map.
  bool on_stack_;
  WrittenBytes host_writes_;
  WrittenBytes device_writes_;
};

}  // namespace cltape::sim
