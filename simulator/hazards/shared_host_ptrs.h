// Memory objects over the same host memory, by CL_MEM_USE_HOST_PTR. On one device they are the same bytes, and on
// another each has its own copy, so the specification leaves commands on them undefined. That is reported where it can
// change a result: the program holds both objects, and commands use a byte through each, and one of them writes it.
#pragma once

#include <memory>

#include "simulator/hazards/access_history.h"

namespace cltape::sim {

class SharedHostPtrs {
 public:
  // A new storage over these addresses. If they have another, the histories of both are told.
  void Add(const std::shared_ptr<Storage>& storage, Range addresses);

  // The running command uses these bytes of such a storage.
  void Check(const Execution& run, const Memory& memory, const Footprint& bytes, bool writes);

 private:
  // Times are the numbers of calls.
  struct Use {
    // The first address from this one on that it has.
    std::optional<uint64_t> NextByte(uint64_t address) const;

    // Whether the program could have both objects in mind when it made this use.
    bool Concerns(const Use& other, const Registry& objects) const;

    ObjectName storage;
    uint64_t created = 0;  // Of the storage.
    ObjectName object;
    const void* handle = nullptr;  // Of the object.
    CallSite site;
    uint64_t ran = 0;
    bool writes = false;
    uint64_t base = 0;  // The address that `bytes` counts from.
    Footprint bytes;
  };

  RangeIndex<std::weak_ptr<Storage>> storages_;
  RangeIndex<Use> uses_;
};

}  // namespace cltape::sim
