// Device memory, which sub-buffers and images share with the object that they were made from. Each command says
// here what it reads and writes, and the hazards of device memory are found here.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/run/shadow/definedness.h"
#include "model/effects/unified.h"
#include "simulator/extensions/imported_memory.h"
#include "simulator/hazards/access_history.h"
#include "simulator/hazards/guarded_pages.h"
#include "simulator/hazards/host_copy.h"

namespace cltape::sim {

class Reporter;

// Where a byte of the storage is, for the program: "byte 4 of buffer#1".
std::string ByteOf(const Memory& memory, uint64_t byte);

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
  PageWatch::Lift Lift() const { return {data(), is_svm() ? WholePages(size) : 0}; }

  // Only at the pages that a range meets, which is what `definedness` may read.
  PageWatch::Lift Lift(Range range) const;

  // Whether BeginUse() would find anything in the range.
  bool HostHasChanged(Range range);

  // Before a command may read a region. It is prepared, and must not be changed through its host_ptr.
  void BeginUse(const Execution& run, const Memory& memory, const Region& region);

  // Reports a mapping in the way of a command: any for a write, and one for writing otherwise.
  void CheckMappings(const Execution& run, const Memory& memory, const Footprint& bytes, bool writes);

  // Also against the commands on other objects over the same host_ptr.
  void CheckRaces(const Execution& run, const Memory& memory, Footprint bytes, bool writes);

  // The contents of a range become undefined.
  void Discard(const Execution& run, const Memory& memory, Range range);

  // The host is about to get these bytes. It may have no use for those that were never written, and if it `fills`
  // them they are not even worth a note.
  void CheckDefined(const Execution& run, const Memory& memory, const Region& region, bool fills = false);

  // The host may have written fine-grained SVM at any time.
  void FollowHost(Range range);

  // The device may have changed a range, so that its host_ptr is behind. This fills in `site` and `may_poison`.
  void NoteDeviceWrite(const Execution& run, const Memory& memory, HostCopy::Write write);

  // A mapping counts from when its map has run until its unmap has. The host may use it until it is revoked.
  void Open(Mapping& mapping);
  void Revoke(const Mapping& mapping);
  void Close(Mapping& mapping);
  bool has_mappings() const { return !mappings_.empty(); }

  const ObjectName owner;
  const uint64_t size;
  const Kind kind;
  GuardedPages pages;
  engine::Definedness definedness;
  AccessHistory history;
  std::shared_ptr<HostCopy> host_copy;
  std::unique_ptr<ImportedMemory> import;
  Unified unified = Unified::kNo;
  bool filled_from_host = false;  // At its creation.

  // Protects coarse SVM in and around a range, where it is not mapped.
  void Watch(Range range, CallSite since);

 private:
  struct Watched {
    Range range;
    std::unique_ptr<PageWatch> watch;
  };

  void PrepareSvm(Range range);

  std::shared_ptr<Reporter> reporter_;
  std::vector<DevicePtr> resident_;
  RangeIndex<const Mapping*> mappings_;
  RangeIndex<const Mapping*> usable_;    // Those of them that the host may still use.
  std::map<uint64_t, Watched> watches_;  // By their ends.
};

}  // namespace cltape::sim
