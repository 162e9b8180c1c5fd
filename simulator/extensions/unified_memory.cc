// cl_intel_unified_shared_memory. Its copies, fills and arguments are those of SVM.
#include <bit>

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/objects/memory/svm.h"
#include "simulator/objects/memory/svm_table.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

void AllocateUnified(Request& request) {
  const Unified kind = UnifiedBy(request.function());
  auto memory = std::make_shared<Memory>();
  memory->context = request.Object<Context>(Param::kContext);
  if (kind == Unified::kDevice || (kind == Unified::kShared && request.Get(Param::kDevice) != 0)) {
    memory->device = request.Object<Device>(Param::kDevice);
    Require(memory->context->Has(*memory->device), CL_INVALID_DEVICE, "{} is not in {}", *memory->device,
            *memory->context);
  }
  const cl_uint query = kind == Unified::kHost     ? CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
                        : kind == Unified::kDevice ? CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
                                                   : CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL;
  RequireWithinLimit(
      memory->context->AnyDevice([&](const DeviceProfile& profile) { return profile.other.Number(query) != 0; }),
      CL_INVALID_OPERATION, "no device has such memory. Ask for {} first", FindDeviceQuery(query)->label);
  memory->properties = request.ReadProperties({CL_MEM_ALLOC_FLAGS_INTEL}, CL_INVALID_PROPERTY);
  memory->flags = kind == Unified::kDevice ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
  memory->size = request.Get(Param::kSize);
  Require(memory->size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
  const auto alignment = request.Get<cl_uint>(Param::kAlignment);
  Require(std::popcount(alignment) <= 1 && alignment <= PageSize(), CL_INVALID_VALUE,
          "the alignment is no power of two, or larger than a page");
  ReturnSvm(request, memory, kind);
}

// A kernel may reach it without being told, so the blocking free lets all run that can.
void FreeUnified(Request& request) {
  request.Object<Context>(Param::kContext);
  const MemoryPtr memory = AllocationToFree(request, request.Get<const void*>(Param::kSvmPtr));
  if (!memory) return;
  if (request.function() == Function::kMemBlockingFreeINTEL) {
    request.state.scheduler->WaitForUsers(request, *memory->storage);
    request.state.scheduler->RunAll();
  }
  FreeAllocation(request.state, memory, request.site);
}

void GetAllocationInfo(Request& request) {
  const ContextPtr context = request.Object<Context>(Param::kContext);
  MemoryPtr memory = request.state.svm->FindLive(request.Get<const void*>(Param::kSvmPtr));
  const bool known = memory && memory->context == context && memory->storage->unified != Unified::kNo &&
                     request.Get<const char*>(Param::kSvmPtr) != memory->host + memory->size;
  if (!known) memory = std::make_shared<Memory>();
  request.ReplyFrom({{CL_MEM_ALLOC_TYPE_INTEL, AllocationType(known ? memory->storage->unified : Unified::kNo)},
                     {CL_MEM_ALLOC_BASE_PTR_INTEL, Answer::Pointer(memory->host)},
                     {CL_MEM_ALLOC_SIZE_INTEL, memory->size},
                     {CL_MEM_ALLOC_DEVICE_INTEL, memory->device},
                     {CL_MEM_ALLOC_FLAGS_INTEL, memory->properties.Find(CL_MEM_ALLOC_FLAGS_INTEL).value_or(0)}});
}

// Advice changes nothing that a program can see.
void MoveUnified(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const auto* pointer = request.Get<const char*>(Param::kSvmPtr);
  const MemoryPtr memory = request.state.svm->Find(pointer, request.site);
  Require(memory != nullptr, CL_INVALID_VALUE, "the pointer is not one to unified shared memory");
  CheckUsable(*memory, *queue);
  const Range range{static_cast<uint64_t>(pointer - memory->host), request.Get(Param::kSize)};
  CheckInside(*memory, range);
  if (request.call.Has(Param::kFlags)) return EnqueueMigration(request, queue, {memory}, {range});
  Enqueue(request, queue, {});
}

}  // namespace

Handlers UnifiedMemoryHandlers() {
  return {{Function::kHostMemAllocINTEL, AllocateUnified},   {Function::kDeviceMemAllocINTEL, AllocateUnified},
          {Function::kSharedMemAllocINTEL, AllocateUnified}, {Function::kMemFreeINTEL, FreeUnified},
          {Function::kMemBlockingFreeINTEL, FreeUnified},    {Function::kGetMemAllocInfoINTEL, GetAllocationInfo},
          {Function::kEnqueueMigrateMemINTEL, MoveUnified},  {Function::kEnqueueMemAdviseINTEL, MoveUnified}};
}

}  // namespace cltape::sim
