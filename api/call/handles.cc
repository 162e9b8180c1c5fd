#include "cltape/handles.h"

#include <deque>
#include <map>
#include <mutex>
#include <new>

#include "api/call/icd.h"
#include "base/os/forks.h"
#include "base/os/memory/pages.h"
#include "cltape/internal/newer_constants.h"

namespace cltape {
namespace {

constexpr size_t kSlabBytes = size_t{64} << 10;
constexpr size_t kSlabHandles = kSlabBytes / sizeof(void*);

// A handle is one dispatch pointer in a slab. A slab whose handles are all retired gives back its
// pages and keeps its addresses.
struct Arena {
  struct Unretired {
    const Pages* pages;
    size_t handles;
  };

  GlobalMutex mutex;
  std::deque<Pages> slabs;
  std::map<void*, Unretired, std::greater<>> unretired;
  size_t used = kSlabHandles;  // Of the last slab.
};

Arena& TheArena() {
  static auto* const arena = new Arena;  // Never destroyed: programs release objects during exit.
  return *arena;
}

}  // namespace

void* NewHandle() {
  Arena& arena = TheArena();
  const std::lock_guard lock(arena.mutex);
  if (arena.used == kSlabHandles) {
    const Pages& slab = arena.slabs.emplace_back(kSlabBytes, 0);
    if (slab.data() == nullptr) throw std::bad_alloc();
    arena.unretired[slab.data()] = {&slab, kSlabHandles};
    arena.used = 0;
  }
  const void** handle = reinterpret_cast<const void**>(arena.slabs.back().data()) + arena.used++;
  *handle = StrayDispatch();
  return static_cast<void*>(handle);
}

void RetireHandle(void* handle) {
  Arena& arena = TheArena();
  const std::lock_guard lock(arena.mutex);
  const auto slab = arena.unretired.lower_bound(handle);
  if (slab == arena.unretired.end() || handle >= static_cast<char*>(slab->first) + kSlabBytes) return;
  if (--slab->second.handles != 0) return;
  slab->second.pages->Discard();
  arena.unretired.erase(slab);
}

cl_int InvalidHandleError(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::kPlatform:
      return CL_INVALID_PLATFORM;
    case ObjectKind::kDevice:
      return CL_INVALID_DEVICE;
    case ObjectKind::kContext:
      return CL_INVALID_CONTEXT;
    case ObjectKind::kQueue:
      return CL_INVALID_COMMAND_QUEUE;
    case ObjectKind::kSampler:
      return CL_INVALID_SAMPLER;
    case ObjectKind::kProgram:
      return CL_INVALID_PROGRAM;
    case ObjectKind::kKernel:
      return CL_INVALID_KERNEL;
    case ObjectKind::kEvent:
      return CL_INVALID_EVENT;
    case ObjectKind::kCommandBuffer:
      return CL_INVALID_COMMAND_BUFFER_KHR;
    case ObjectKind::kMutableCommand:
      return CL_INVALID_MUTABLE_COMMAND_KHR;
    case ObjectKind::kSemaphore:
      return CL_INVALID_SEMAPHORE_KHR;
    case ObjectKind::kAccelerator:
      return CL_INVALID_ACCELERATOR_INTEL;
    default:
      return CL_INVALID_MEM_OBJECT;
  }
}

}  // namespace cltape
