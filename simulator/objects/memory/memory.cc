#include "simulator/objects/memory/memory.h"

#include <bit>
#include <cstring>

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/extensions/imports.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/objects/memory/svm_table.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

// All devices see it in one place.
Answer DeviceAddresses(const Request& request, const MemoryPtr& memory) {
  const MemoryPtr& whole = memory->parent ? memory->parent : memory;
  Require(!memory->image && whole->properties.Find(CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).value_or(CL_FALSE) != CL_FALSE,
          CL_INVALID_OPERATION, "{} was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT", *memory);
  request.state.svm->AddBuffer(whole);
  return Answer::Array(std::vector<void*>(memory->context->devices.size(), memory->storage->data() + memory->offset));
}

void GetMemoryInfo(Request& request) {
  const MemoryPtr memory = request.Object<Memory>(Param::kMemobj);
  const bool is_sub_buffer = memory->parent && !memory->image;
  if (request.query() == CL_MEM_DEVICE_ADDRESS_EXT && memory->context->HasExtension("cl_ext_buffer_device_address")) {
    return request.Reply(DeviceAddresses(request, memory));
  }
  request.ReplyFrom({{CL_MEM_TYPE, memory->image ? memory->image->type : CL_MEM_OBJECT_BUFFER},
                     {CL_MEM_FLAGS, memory->flags},
                     {CL_MEM_SIZE, memory->size},
                     {CL_MEM_HOST_PTR, Answer::Pointer(memory->host)},
                     {CL_MEM_MAP_COUNT, memory->mappings.size()},
                     {CL_MEM_REFERENCE_COUNT, memory->ReferenceCount()},
                     {CL_MEM_CONTEXT, memory->context},
                     {CL_MEM_ASSOCIATED_MEMOBJECT, memory->parent},
                     {CL_MEM_OFFSET, is_sub_buffer ? memory->offset - memory->parent->offset : 0},
                     {CL_MEM_USES_SVM_POINTER, memory->storage->is_svm(), 20},
                     {CL_MEM_PROPERTIES, memory->properties.ToAnswer(), 30}});
}

void MigrateMemory(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const std::vector<MemoryPtr> objects = request.Objects<Memory>(Param::kMemObjects);
  Require(!objects.empty(), CL_INVALID_VALUE, "the list of memory objects is empty");
  std::vector<Range> ranges;
  for (const MemoryPtr& memory : objects) {
    Require(memory->context == queue->context, CL_INVALID_CONTEXT, "{} and {} are of two contexts", *memory, *queue);
    ranges.push_back(memory->range());
  }
  EnqueueMigration(request, queue, objects, ranges);
}

}  // namespace

Memory::~Memory() { destructor_callbacks.Defer(*this); }

void Memory::Released(Request& request) { request.state.scheduler->NoteRelease(*this); }

void EnqueueMigration(Request& request, const QueuePtr& queue, const std::vector<MemoryPtr>& memory,
                      const std::vector<Range>& ranges) {
  const cl_mem_migration_flags flags = request.Get(Param::kFlags);
  Require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0, CL_INVALID_VALUE,
          "the flags have unknown bits");
  Work work{memory};
  if ((flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0) {
    work.run = [memory, ranges](Execution& run) {
      for (size_t i = 0; i < ranges.size(); ++i) memory[i]->storage->Discard(run, *memory[i], ranges[i]);
    };
  }
  Enqueue(request, queue, std::move(work));
}

void CheckMemoryFlags(cl_mem_flags flags) {
  Require((flags & ~(kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags)) == 0, CL_INVALID_VALUE,
          "the flags have unknown bits");
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  for (const cl_mem_flags group : {kKernelAccessFlags, kHostAccessFlags, uses_host ? kHostPointerFlags : 0}) {
    if (std::popcount(flags & group) > 1) {
      Refuse(CL_INVALID_VALUE, "{} exclude each other", EnumName(EnumGroup::kMemFlags, flags & group));
    }
  }
}

MemoryPtr NewMemory(const Request& request) {
  auto memory = std::make_shared<Memory>();
  memory->context = request.Object<Context>(Param::kContext);
  memory->properties =
      request.ReadProperties({CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                              CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, CL_MEM_DEVICE_HANDLE_LIST_KHR},
                             CL_INVALID_PROPERTY);
  for (const auto& [property, extension] :
       {std::pair(CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, "cl_ext_buffer_device_address"),
        {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, "cl_khr_external_memory_opaque_fd"},
        {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, "cl_khr_external_memory_dma_buf"},
        {CL_MEM_DEVICE_HANDLE_LIST_KHR, "cl_khr_external_memory"}}) {
    Require(!memory->properties.Find(property) || memory->context->HasExtension(extension), CL_INVALID_PROPERTY,
            "the property {} needs {}, which no device has", EnumName(EnumGroup::kProperty, property), extension);
  }
  if (memory->context->HasExtension("cl_qcom_ext_host_ptr")) TakeQualcommHostPointer(request);
  memory->flags = request.Get(Param::kFlags);
  CheckMemoryFlags(memory->flags);
  return memory;
}

void CheckHostPointer(const Request& request, const Memory& memory) {
  const bool wanted = (memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  Require(wanted == (request.Get(Param::kHostPtr) != 0), CL_INVALID_HOST_PTR,
          "host_ptr must be given with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only then");
}

void Allocate(const Request& request, Memory& memory, ObjectKind kind, const Region& region) {
  State& state = request.state;
  char* host = request.Get<char*>(Param::kHostPtr);
  const uint64_t host_size = region.span().end();
  const bool uses_host = (memory.flags & CL_MEM_USE_HOST_PTR) != 0;
  if (uses_host) memory.host = host;
  const MemoryPtr svm = state.svm->Find(host, request.site);
  if (svm) {
    Require(svm->range().Contains({static_cast<uint64_t>(host - svm->host), host_size}), CL_INVALID_BUFFER_SIZE,
            "it would reach past the end of {}", *svm);
  }
  if (svm && uses_host) {
    memory.storage = svm->storage;
    memory.offset = host - svm->host;
    return;
  }
  memory.storage =
      std::make_shared<Storage>(state.objects.UpcomingName(kind), memory.size, Storage::Kind::kDevice, state.reporter);
  if (const std::optional<Import> import = ImportOf(request.call)) return ImportInto(request, memory, *import);
  if (host == nullptr) return;
  Require(HasAddresses(host, host_size), CL_INVALID_HOST_PTR, "host_ptr does not point to {}", ByteSize(host_size));
  // Other watches stay on: this is a read by the host like any other.
  const PageWatch::Lift lift(host, svm ? host_size : 0);
  Storage& storage = *memory.storage;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    std::memcpy(storage.data() + offset, host + offset, size);
  });
  storage.definedness.Define({0, memory.size});
  storage.filled_from_host = true;
  if (!uses_host) return;
  storage.host_copy =
      std::make_shared<HostCopy>(host, storage.data(), region, storage.owner, request.site, state.reporter);
  state.host->AddHostCopy(storage.host_copy, host_size);
  state.host->shared_host_ptrs().Add(memory.storage, AddressRange(host, host_size));
}

void ShareStorage(Memory& memory, const MemoryPtr& parent, uint64_t offset) {
  Require((memory.flags & kHostPointerFlags) == 0, CL_INVALID_VALUE, "the flags for a host_ptr come from {}", *parent);
  const auto inherit = [&](cl_mem_flags group, cl_mem_flags widest, cl_mem_flags narrowest) {
    const cl_mem_flags own = memory.flags & group;
    const cl_mem_flags given = parent->flags & group;
    Require(own == 0 || given == 0 || given == widest || own == given || own == narrowest, CL_INVALID_VALUE,
            "{} has {}, which rules out {}", *parent, EnumName(EnumGroup::kMemFlags, given),
            EnumName(EnumGroup::kMemFlags, own));
    if (own == 0) memory.flags |= given;
  };
  inherit(kKernelAccessFlags, CL_MEM_READ_WRITE, 0);
  inherit(kHostAccessFlags, 0, CL_MEM_HOST_NO_ACCESS);
  memory.flags |= parent->flags & kHostPointerFlags;
  memory.context = parent->context;
  memory.parent = parent;
  memory.storage = parent->storage;
  memory.offset = parent->offset + offset;
  if (parent->host != nullptr) memory.host = parent->host + offset;
}

void CheckUsable(const Memory& memory, const Queue& queue) {
  Require(memory.context == queue.context, CL_INVALID_CONTEXT, "{} and {} are of two contexts", memory, queue);
  if (queue.context->devices.size() == 1) return;  // The rest was checked when it was made.
  if (!memory.image) CheckAllocationSize(memory.size, CL_MEM_OBJECT_ALLOCATION_FAILURE, queue.profile());
  if (memory.image) return CheckImageOn(*memory.image, memory.flags, queue.profile());
  if (memory.parent) CheckAlignment(*memory.parent, memory.offset - memory.parent->offset, queue.profile());
}

void CheckHostAccess(const Memory& memory, bool writes) {
  const cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (writes ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
  if ((memory.flags & forbidding) == 0) return;
  Refuse(CL_INVALID_OPERATION, "{} has {}", memory, EnumName(EnumGroup::kMemFlags, memory.flags & forbidding));
}

void CheckOnAnyDevice(const Context& context, const std::function<void(const DeviceProfile&)>& check) {
  for (const DevicePtr& device : context.devices) {
    try {
      return check(device->profile);
    } catch (const Refusal&) {
      if (device == context.devices.back()) throw;
    }
  }
}

Handlers MemoryHandlers() {
  return {{Function::kGetMemObjectInfo, GetMemoryInfo},
          {Function::kEnqueueMigrateMemObjects, MigrateMemory},
          {Function::kSetMemObjectDestructorCallback,
           [](Request& request) { request.Object<Memory>(Param::kMemobj)->destructor_callbacks.Add(request); }}};
}

}  // namespace cltape::sim
