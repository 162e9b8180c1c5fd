#include "simulator/extensions/imported_memory.h"

#include <cstring>

#include "base/os/memory/readable.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {

void ImportedMemory::BeforeCommand(const Execution& run, const Memory& memory) const {
  if (!HasAddresses(host_, memory.storage->size)) {
    if (!run.state.ending) {
      run.state.reporter->Report(
          HazardKind::kUseAfterRelease,
          "the memory that {} imported is gone when {} runs. Free it after the object is released.", memory,
          run.command->site);
    }
    Refuse(CL_OUT_OF_RESOURCES, "its imported memory is gone");
  }
  if (!needs_acquire_) return Take(*memory.storage);
  const cl_command_type type = run.command->work.type;
  if (acquired_ || type == CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR) return;
  run.state.reporter->Report(HazardKind::kUnmappedAccess,
                             "{} uses {}, which is external memory, and not acquired. Put "
                             "clEnqueueAcquireExternalMemObjectsKHR before it, and the release after it.",
                             run.command->site, memory);
}

void ImportedMemory::AfterCommand(const Storage& storage) const {
  if (!needs_acquire_) GiveBack(storage);
}

void ImportedMemory::Acquire(const Storage& storage) {
  acquired_ = true;
  Take(storage);
}

void ImportedMemory::Release(const Storage& storage) {
  if (std::exchange(acquired_, false)) GiveBack(storage);
}

void ImportedMemory::Take(const Storage& storage) const { std::memcpy(storage.data(), host_, storage.size); }

// Pages that no command changes may be read-only.
void ImportedMemory::GiveBack(const Storage& storage) const {
  for (uint64_t at = 0; at < storage.size; at += PageSize()) {
    const uint64_t size = std::min(PageSize(), storage.size - at);
    if (std::memcmp(host_ + at, storage.data() + at, size) != 0) std::memcpy(host_ + at, storage.data() + at, size);
  }
}

}  // namespace cltape::sim
