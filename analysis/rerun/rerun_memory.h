// The handles and the host memory of a rerun. Every access is checked against what was really allocated or mapped.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/plan/plan.h"
#include "base/os/memory/pages.h"
#include "base/os/temporary_folder.h"

namespace cltape::rerun {

class Resources {
 public:
  explicit Resources(const TraceReader& trace) : trace_(trace) {}
  ~Resources();
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;

  void Bind(ObjectName name, void* handle) { handles_[name] = handle; }

  // Of an object or an address in SVM; null for anything else.
  void* Pointer(const Value& value) const;

  void BindDeviceAddress(ObjectName buffer, void* address) { device_addresses_[buffer] = address; }

  // What this driver calls a recorded sync point of a command buffer.
  uint64_t& SyncPoint(ObjectName buffer, uint64_t recorded) { return sync_points_[{buffer, recorded}]; }
  uint64_t SyncPoint(ObjectName buffer, uint64_t recorded) const;

  void Allocate(const plan::Allocate& block, unsigned char mark);
  void Open(plan::Area area, void* pointer, const Region& region);
  void Free(plan::Area area) { areas_.erase(area); }
  char* Start(plan::Area area) const { return Find(area).start; }

  void Put(const plan::Put& put) const;
  std::string Read(const plan::Place& place, Range packed) const;

  // A part of the data, with this run's addresses.
  std::string Read(const Data& data, const std::vector<Relocation>& relocations, Range part) const;

  // Puts a build's recorded headers in a folder of their own, and returns that. Throws FileError.
  std::string WriteHeaders(const std::vector<plan::Header>& headers);

 private:
  struct Extent {
    char* start = nullptr;
    Region region;
    std::unique_ptr<Pages> pages;
  };

  const Extent& Find(plan::Area area) const;
  Region Locate(const plan::Place& place) const;

  const TraceReader& trace_;
  std::unordered_map<ObjectName, void*> handles_;
  std::unordered_map<plan::Area, Extent> areas_;
  std::deque<TemporaryFolder> headers_;  // A driver may compile again at a launch.
  std::map<ObjectName, void*> device_addresses_;
  std::map<std::pair<ObjectName, uint64_t>, uint64_t> sync_points_;
};

}  // namespace cltape::rerun
