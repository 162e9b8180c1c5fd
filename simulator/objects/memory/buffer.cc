// Buffers and sub-buffers.
#include "simulator/calls/handlers.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {
namespace {

void CreateBuffer(Request& request) {
  const MemoryPtr buffer = NewMemory(request);
  buffer->size = request.Get(Param::kSize);
  Require(buffer->size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
  CheckOnAnyDevice(*buffer->context, [&](const DeviceProfile& profile) {
    CheckAllocationSize(buffer->size, CL_INVALID_BUFFER_SIZE, profile);
  });
  CheckHostPointer(request, *buffer);
  Allocate(request, *buffer, ObjectKind::kBuffer, Region::Line(0, buffer->size));
  request.Return(buffer);
}

void CreateSubBuffer(Request& request) {
  const MemoryPtr parent = request.Object<Memory>(Param::kBuffer);
  Require(!parent->image && !parent->parent, CL_INVALID_MEM_OBJECT, "{} is an image or a sub-buffer", *parent);
  auto buffer = std::make_shared<Memory>();
  buffer->flags = request.Get(Param::kFlags);
  CheckMemoryFlags(buffer->flags);
  const auto* region = request.Get<const cl_buffer_region*>(Param::kBufferCreateInfo);
  Require(request.Get<cl_uint>(Param::kBufferCreateType) == CL_BUFFER_CREATE_TYPE_REGION && region != nullptr,
          CL_INVALID_VALUE, "it needs CL_BUFFER_CREATE_TYPE_REGION and a cl_buffer_region");
  CheckInside(*parent, {region->origin, region->size});
  Require(region->size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
  buffer->size = region->size;
  ShareStorage(*buffer, parent, region->origin);
  CheckOnAnyDevice(*buffer->context,
                   [&](const DeviceProfile& profile) { CheckAlignment(*parent, region->origin, profile); });
  request.Return(buffer);
}

}  // namespace

void CheckInside(const Memory& memory, Range range) {
  Require(Range{0, memory.size}.Contains(range), CL_INVALID_VALUE,
          "{} bytes at offset {} are not inside {}, which has {}", range.size, range.offset, memory, memory.size);
}

void CheckAllocationSize(uint64_t size, cl_int error, const DeviceProfile& profile) {
  RequireWithinLimit(size <= profile.max_mem_alloc_size, error,
                     "it asks for {} bytes, and the device allows {} in one object (CL_DEVICE_MAX_MEM_ALLOC_SIZE). "
                     "Split the data",
                     size, profile.max_mem_alloc_size);
}

void CheckAlignment(const Memory& parent, uint64_t origin, const DeviceProfile& profile) {
  const uint64_t alignment = std::max<uint64_t>(1, profile.mem_base_addr_align / 8);
  RequireWithinLimit(origin % alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                     "a sub-buffer of {} starts at byte {}, and the device needs an alignment of {} bytes "
                     "(CL_DEVICE_MEM_BASE_ADDR_ALIGN, in bits). Start it at a multiple of that",
                     parent, origin, alignment);
}

Handlers BufferHandlers() {
  return {{Function::kCreateBuffer, CreateBuffer},
          {Function::kCreateBufferWithProperties, CreateBuffer},
          {Function::kCreateSubBuffer, CreateSubBuffer}};
}

}  // namespace cltape::sim
