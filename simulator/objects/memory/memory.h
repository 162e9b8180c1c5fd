// A buffer, an image or an SVM allocation: a view of a Storage.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bytes/range_index.h"
#include "cltape/internal/region.h"
#include "simulator/objects/context.h"

namespace cltape::sim {

class Storage;
struct Mapping;
struct Queue;

struct Memory : Object {
  static constexpr ObjectKind kKind = ObjectKind::kBuffer;  // Finds images too.
  ~Memory() override;
  void Released(Request& request) override;

  // Its bytes in the storage.
  Range range() const { return {offset, size}; }

  ContextPtr context;
  cl_mem_flags flags = 0;  // With those that it inherits.
  uint64_t size = 0;
  std::optional<ImageLayout> image;  // Its pitches are those of the storage, and never 0.
  std::shared_ptr<Memory> parent;    // Of a sub-buffer, or of an image that was made from another object.
  std::shared_ptr<Storage> storage;
  uint64_t offset = 0;
  char* host = nullptr;  // The host_ptr of CL_MEM_USE_HOST_PTR, or the address of SVM.
  Properties properties;
  DevicePtr device;  // That of unified shared memory.
  // Those that no unmap has been enqueued for, by their pointers; and those of them that no other may overlap.
  std::multimap<const void*, std::shared_ptr<Mapping>> mappings;
  RangeIndex<const Mapping*> write_maps;
  DestructorCallbacks destructor_callbacks;
};
using MemoryPtr = std::shared_ptr<Memory>;

// The parts of cl_mem_flags.
inline constexpr cl_mem_flags kKernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// Refuses flags that are unknown or contradict each other.
void CheckMemoryFlags(cl_mem_flags flags);

// Starts a memory object from the context, properties and flags of its call.
MemoryPtr NewMemory(const Request& request);
void CheckHostPointer(const Request& request, const Memory& memory);
void CheckAllocationSize(uint64_t size, cl_int error, const DeviceProfile& profile);

// Checks the call's flags, which may let it drop these ranges of the objects' storages.
void EnqueueMigration(Request& request, const std::shared_ptr<Queue>& queue, const std::vector<MemoryPtr>& memory,
                      const std::vector<Range>& ranges);

// Gives it a storage of its own, where `region` has its bytes, and fills that from the host_ptr.
void Allocate(const Request& request, Memory& memory, ObjectKind kind, const Region& region);

// Makes it a view of `parent`, whose flags it inherits.
void ShareStorage(Memory& memory, const MemoryPtr& parent, uint64_t offset);

// Refuses an object that a command on the queue can't use: one of another context, a sub-buffer that is not aligned
// for the device, or an image that it does not support.
void CheckUsable(const Memory& memory, const Queue& queue);
void CheckImageOn(const ImageLayout& image, cl_mem_flags flags, const DeviceProfile& profile);
void CheckAlignment(const Memory& parent, uint64_t origin, const DeviceProfile& profile);

// Refuses a range, from the start of the object, that reaches outside it.
void CheckInside(const Memory& memory, Range range);

// Refuses a read or a write by the host that the object's flags rule out.
void CheckHostAccess(const Memory& memory, bool writes);

// Runs a check for each device of the context, and passes on a refusal only if all refuse.
void CheckOnAnyDevice(const Context& context, const std::function<void(const DeviceProfile&)>& check);

inline bool HasSlices(const ImageLayout& image) { return image.depth != 0 || image.array_size != 0; }

inline bool IsSameFormat(cl_image_format a, cl_image_format b) {
  return a.image_channel_order == b.image_channel_order && a.image_channel_data_type == b.image_channel_data_type;
}

}  // namespace cltape::sim
