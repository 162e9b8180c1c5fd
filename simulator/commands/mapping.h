// A part of a memory object that the host may use.
#pragma once

#include <memory>
#include <optional>

#include "base/os/memory/pages.h"
#include "simulator/commands/command.h"

namespace cltape::sim {

class HostMemory;
struct TransferSide;

struct Mapping {
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  bool writable() const { return flags != CL_MAP_READ; }
  char* pointer() const { return host.base + host.region.offset; }

  CallSite mapped;
  CallSite unmapped;  // Its number is 0 until an unmap is enqueued.
  cl_map_flags flags = 0;
  std::shared_ptr<Storage> storage;
  Region place;  // In the storage.
  HostUse host;
  bool open = false;             // Its map has run, and its unmap has not.
  bool revoked = false;          // The host must leave it alone, though its unmap may have yet to run.
  std::optional<uint64_t> hash;  // Of a read mapping, as the host got it.
  bool receives = false;         // A read has its target here, as with pinned memory.

  // Unless it is in place.
  std::unique_ptr<Pages> staging;
  std::unique_ptr<PageWatch> watch;  // From the unmap on.
  HostMemory* keeper = nullptr;
};

// For buffers, images and SVM alike. Map() returns the mapping, or null if the call has failed.
std::shared_ptr<Mapping> Map(Request& request, const std::shared_ptr<Queue>& queue, const TransferSide& place);
void Unmap(Request& request, const std::shared_ptr<Queue>& queue, const MemoryPtr& memory, const void* pointer);

}  // namespace cltape::sim
