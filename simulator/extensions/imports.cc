#include "simulator/extensions/imports.h"

#include "base/os/memory/readable.h"
#include "model/layout/pixel_format.h"
#include "simulator/calls/handlers.h"
#include "simulator/commands/enqueue.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

void ImportMemory(Request& request) {
  auto buffer = std::make_shared<Memory>();
  buffer->context = request.Object<Context>(Param::kContext);
  buffer->flags = request.Get(Param::kFlags) & ~cl_mem_flags{CL_MEM_USE_HOST_PTR};  // The extension ignores it.
  CheckMemoryFlags(buffer->flags);
  Require((buffer->flags & kHostPointerFlags) == 0, CL_INVALID_VALUE, "imported memory takes no flag for a host_ptr");
  const uint64_t type =
      request
          .ReadProperties({CL_IMPORT_TYPE_ARM, CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM}, CL_INVALID_PROPERTY)
          .Find(CL_IMPORT_TYPE_ARM)
          .value_or(CL_IMPORT_TYPE_HOST_ARM);
  Require((type == CL_IMPORT_TYPE_HOST_ARM || type == CL_IMPORT_TYPE_DMA_BUF_ARM) &&
              buffer->context->HasExtension(type == CL_IMPORT_TYPE_HOST_ARM ? "cl_arm_import_memory_host"
                                                                            : "cl_arm_import_memory_dma_buf"),
          CL_INVALID_PROPERTY, "no device imports memory of the type {:#x}", type);
  Require(request.Get(Param::kHostPtr) != 0, CL_INVALID_VALUE, "memory is null");
  buffer->size = ImportOf(request.call).value().size;
  Require(buffer->size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
  CheckOnAnyDevice(*buffer->context, [&](const DeviceProfile& profile) {
    CheckAllocationSize(buffer->size, CL_INVALID_BUFFER_SIZE, profile);
  });
  Allocate(request, *buffer, ObjectKind::kBuffer, Region::Line(0, buffer->size));
  request.Return(buffer);
}

void HandOver(Request& request) {
  const QueuePtr queue = QueueOf(request);
  Work work{request.Objects<Memory>(Param::kMemObjects)};
  for (const MemoryPtr& memory : work.memory) {
    CheckUsable(*memory, *queue);
    Require(memory->storage->import && memory->storage->import->needs_acquire(), CL_INVALID_MEM_OBJECT,
            "{} is no external memory", *memory);
  }
  work.run = [acquires = request.function() == Function::kEnqueueAcquireExternalMemObjectsKHR](Execution& run) {
    for (const MemoryPtr& memory : run.command->work.memory) {
      Storage& storage = *memory->storage;
      storage.CheckRaces(run, *memory, Footprint(Region::Line(0, storage.size)), true);
      acquires ? storage.import->Acquire(storage) : storage.import->Release(storage);
    }
  };
  Enqueue(request, queue, std::move(work));
}

void GetImagePitch(Request& request) {
  const DeviceProfile& profile = request.Object<Device>(Param::kDevice)->profile;
  const auto* format = request.Get<const cl_image_format*>(Role::kImageFormat);
  Require(IsReadable(format, sizeof *format) && PixelFormat(*format).size != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "there is no such image format");
  const uint64_t pixel = PixelFormat(*format).size;
  const uint64_t alignment = std::max<uint64_t>(profile.image_pitch_alignment, 1) * pixel;
  const uint64_t row_pitch = (request.Get(Param::kImageWidth) * pixel + alignment - 1) / alignment * alignment;
  const auto as_uint = [](uint64_t number) { return Answer::Array<cl_uint>({static_cast<cl_uint>(number)}); };
  request.ReplyFrom({{CL_IMAGE_ROW_ALIGNMENT_QCOM, as_uint(alignment)},
                     {CL_IMAGE_SLICE_ALIGNMENT_QCOM, as_uint(profile.other.Number(CL_DEVICE_PAGE_SIZE_QCOM))},
                     {CL_IMAGE_ROW_PITCH, Answer::Array<size_t>({row_pitch})}});
}

}  // namespace

void TakeQualcommHostPointer(const Request& request) {
  const cl_mem_flags flags = request.Get(Param::kFlags);
  if ((flags & CL_MEM_EXT_HOST_PTR_QCOM) == 0) return;
  Require((flags & CL_MEM_USE_HOST_PTR) != 0, CL_INVALID_VALUE, "CL_MEM_EXT_HOST_PTR_QCOM needs CL_MEM_USE_HOST_PTR");
  const Import import = ImportOf(request.call).value();
  Require(import.host != nullptr, CL_INVALID_VALUE,
          "host_ptr is no cl_mem_ion_host_ptr or cl_mem_dmabuf_host_ptr with a pointer");
  Require(reinterpret_cast<uintptr_t>(import.host) % PageSize() == 0, CL_INVALID_VALUE,
          "its pointer is not aligned to CL_DEVICE_PAGE_SIZE_QCOM");
  request.call.Set(Param::kFlags, flags & ~cl_mem_flags{CL_MEM_EXT_HOST_PTR_QCOM});
  request.call.Set(Param::kHostPtr, import.host);
}

void ImportInto(const Request& request, Memory& memory, const Import& import) {
  const bool external = request.function() != Function::kImportMemoryARM;
  if (memory.image) NotSimulated("images in external memory");
  Require((memory.flags & kHostPointerFlags) == 0, CL_INVALID_VALUE, "imported memory takes no flag for a host_ptr");
  auto mapping = import.host == nullptr ? std::make_unique<DescriptorMemory>(import.descriptor, memory.size) : nullptr;
  char* host = mapping ? mapping->data() : static_cast<char*>(import.host);
  Require(host != nullptr && HasAddresses(host, memory.size), external ? CL_INVALID_PROPERTY : CL_INVALID_OPERATION,
          "the {} does not lead to {} that the host can read and write", mapping ? "file descriptor" : "pointer",
          ByteSize(memory.size));
  memory.storage->definedness.Define({0, memory.size});
  memory.storage->import = std::make_unique<ImportedMemory>(host, std::move(mapping), external);
}

Handlers ImportHandlers() {
  return {{Function::kImportMemoryARM, ImportMemory},
          {Function::kEnqueueAcquireExternalMemObjectsKHR, HandOver},
          {Function::kEnqueueReleaseExternalMemObjectsKHR, HandOver},
          {Function::kGetDeviceImageInfoQCOM, GetImagePitch}};
}

}  // namespace cltape::sim
