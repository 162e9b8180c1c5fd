// A buffer, an image or an SVM allocation: a view of a Storage.
#pragma once

#include <optional>
#include <vector>

#include "cltape/region.h"
#include "context.h"

namespace cltape::sim {

class Storage;
struct Mapping;

struct Memory : Object {
  static constexpr ObjectKind kKind = ObjectKind::kBuffer;  // Finds images too.
  ~Memory() override;

  // Its bytes in the storage.
  Range range() const { return {offset, size}; }

  ContextPtr context;
  cl_mem_flags flags = 0;  // With those that it inherits.
  uint64_t size = 0;
  std::optional<ImageLayout> image;  // Its pitches are those of the storage, and never 0.
  std::shared_ptr<Memory> parent;    // Of a sub-buffer, or of an image that was made from another object.
  std::shared_ptr<Storage> storage;
  uint64_t offset = 0;
  char* host = nullptr;  // The host_ptr of CL_MEM_USE_HOST_PTR.
  Properties properties;
  std::vector<std::shared_ptr<Mapping>> mappings;  // Those that no unmap has been enqueued for.
  std::vector<Callback> destructor_callbacks;
};
using MemoryPtr = std::shared_ptr<Memory>;

// The parts of cl_mem_flags.
inline constexpr cl_mem_flags kKernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// The image formats that a device has.
std::vector<cl_image_format> SupportedFormats(const DeviceProfile& profile, cl_mem_flags flags,
                                              cl_mem_object_type type);

}  // namespace cltape::sim
