#include "cltape/handles.h"

#include <deque>
#include <map>
#include <mutex>
#include <new>

#include "api/call/icd.h"
#include "base/os/forks.h"
#include "base/os/pages.h"

namespace cltape {
namespace {

// A handle is one dispatch pointer in a slab. A slab whose handles are all retired gives back its
// pages and keeps its addresses.
class Arena {
 public:
  static Arena& Instance() {
    static auto* const arena = new Arena;  // Never destroyed: programs release objects during exit.
    return *arena;
  }

  void* New() {
    const std::lock_guard lock(mutex_);
    if (used_ == kSlabHandles) {
      const Pages& slab = slabs_.emplace_back(kSlabBytes, 0);
      if (slab.data() == nullptr) throw std::bad_alloc();
      slab_ = reinterpret_cast<const void**>(slab.data());
      unretired_[slab.data()] = {&slab, kSlabHandles};
      used_ = 0;
    }
    slab_[used_] = StrayDispatch();
    return static_cast<void*>(&slab_[used_++]);
  }

  void Retire(void* handle) {
    const std::lock_guard lock(mutex_);
    const auto slab = unretired_.lower_bound(handle);
    if (slab == unretired_.end() || handle >= static_cast<char*>(slab->first) + kSlabBytes) return;
    if (--slab->second.handles != 0) return;
    slab->second.pages->Discard();
    unretired_.erase(slab);
  }

 private:
  static constexpr size_t kSlabBytes = size_t{64} << 10;
  static constexpr size_t kSlabHandles = kSlabBytes / sizeof(void*);

  struct Unretired {
    const Pages* pages;
    size_t handles;
  };

  GlobalMutex mutex_;
  std::deque<Pages> slabs_;
  std::map<void*, Unretired, std::greater<>> unretired_;
  const void** slab_ = nullptr;
  size_t used_ = kSlabHandles;
};

}  // namespace

void* NewHandle() { return Arena::Instance().New(); }
void RetireHandle(void* handle) { Arena::Instance().Retire(handle); }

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
    default:
      return CL_INVALID_MEM_OBJECT;
  }
}

}  // namespace cltape
