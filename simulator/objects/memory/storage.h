// Device memory, which sub-buffers and images share with the object that they were made from. Each command says
// here what it reads and writes, and the hazards of device memory are found here.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "simulator/hazards/access_history.h"
#include "simulator/hazards/guarded_pages.h"
#include "simulator/hazards/host_copy.h"
#include "simulator/hazards/undefined_bytes.h"

namespace cltape::sim {

class Reporter;

class Storage {
 public:
  enum class Kind : uint8_t { kDevice, kCoarseSvm, kFineSvm };

  // `owner` is the name that its first object is about to get. Throws std::bad_alloc.
  Storage(ObjectName owner, uint64_t size, Kind kind, std::shared_ptr<Reporter> reporter);
  ~Storage();

  char* data() const { return pages.data(); }
  bool is_svm() const { return kind != Kind::kDevice; }

  // Takes room on the device, if it has none there yet. False if there is not enough.
  bool MakeResident(Device& device);
  bool is_resident() const { return !resident_.empty(); }

  // Gives the room back, and ends the watches.
  void Evict();

  // Lets the simulator or a kernel at the bytes of SVM.
  PageWatch::Lift Lift() const { return {data(), is_svm() ? size : 0}; }

  // Before a command may read a region. It is prepared, and must not be changed through its host_ptr.
  void BeginUse(const Execution& run, const Memory& memory, const Region& region);

  // Reports a mapping in the way of a command: any for a write, and one for writing otherwise.
  void CheckMappings(const Execution& run, const Memory& memory, const Footprint& bytes, bool writes) const;

  void CheckRaces(const Execution& run, const Memory& memory, Footprint bytes, bool writes);

  // The contents of a range become undefined.
  void Discard(const Execution& run, const Memory& memory, Range range);

  // The host is about to get these bytes.
  void CheckDefined(const Execution& run, const Memory& memory, const Region& region) const;

  // The device has written a range, or the host has got it, so that its host_ptr is behind or no longer matters.
  void NoteDeviceWrite(const Execution& run, Range range);
  void NoteDownload(Range range);

  // A mapping counts from when its map has run until its unmap has.
  void Open(Mapping& mapping);
  void Close(const Mapping& mapping);
  bool has_mappings() const { return !mappings_.empty(); }

  const ObjectName owner;
  const uint64_t size;
  const Kind kind;
  GuardedPages pages;
  Definedness definedness;
  AccessHistory history;
  std::shared_ptr<HostCopy> host_copy;
  bool filled_from_host = false;  // At its creation.

  // Protects what the host may not touch: coarse SVM and a stale host_ptr, where they are not mapped.
  void Watch(CallSite since);

 private:
  void PrepareSvm(Range range);
  std::vector<Range> Unmapped(const std::vector<Range>& ranges, bool or_revoked) const;

  std::shared_ptr<Reporter> reporter_;
  std::vector<DevicePtr> resident_;
  std::vector<const Mapping*> mappings_;
  std::deque<PageWatch> watches_;
};

}  // namespace cltape::sim
