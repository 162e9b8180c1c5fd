// The SVM allocations, by address.
#pragma once

#include <deque>
#include <map>

#include "base/os/memory/page_watch.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {

class Reporter;

class SvmTable {
 public:
  explicit SvmTable(std::shared_ptr<Reporter> reporter) : reporter_(std::move(reporter)) {}

  void Add(const MemoryPtr& memory) { live_[memory->host] = memory; }

  // The allocation that holds an address, or ends at it; null if there is none. One that was freed lately is a hazard.
  MemoryPtr Find(const void* address, CallSite site) const;

  MemoryPtr FindLive(const void* address) const;  // With no hazard.

  // For a buffer that has told its device address.
  void AddBuffer(const MemoryPtr& buffer);

  // As Find(), or such a buffer.
  MemoryPtr FindForKernel(const void* address, CallSite site) const;

  bool empty() const { return live_.empty() && freed_.empty() && buffers_.empty(); }

  // The same for a kernel, with no report. The second is set if it was freed.
  std::pair<std::shared_ptr<Storage>, bool> StorageAt(const void* address) const;

  // Its addresses stay reserved for a while, so that a late use is a report and not a crash.
  void Free(const MemoryPtr& memory, CallSite site);

 private:
  struct Freed {
    std::shared_ptr<Storage> storage;
    CallSite site;
    std::unique_ptr<PageWatch> watch;
  };

  MemoryPtr BufferAt(const void* address) const;

  std::shared_ptr<Reporter> reporter_;
  std::map<const void*, std::weak_ptr<Memory>, std::greater<>> buffers_;
  std::map<const void*, MemoryPtr, std::greater<>> live_;
  std::deque<Freed> freed_;
};

}  // namespace cltape::sim
