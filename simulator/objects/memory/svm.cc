// Shared virtual memory.
#include "simulator/objects/memory/svm.h"

#include <bit>

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/commands/mapping.h"
#include "simulator/commands/transfer_side.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/objects/memory/svm_table.h"
#include "simulator/schedule/notifier.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

void CheckSvm(const DeviceProfile& profile, cl_device_svm_capabilities needed) {
  RequireWithinLimit((profile.svm_capabilities & needed) == needed, CL_INVALID_OPERATION,
                     "the device has no {} (CL_DEVICE_SVM_CAPABILITIES). Ask first, and fall back to what it has",
                     EnumName(EnumGroup::kDeviceSvmCapabilities, needed & ~profile.svm_capabilities));
}

QueuePtr SvmQueueOf(const Request& request) {
  QueuePtr queue = QueueOf(request);
  if (!request.call.info().fetched) CheckSvm(queue->profile(), CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
  return queue;
}

// Null for other memory, where the device can use that too.
MemoryPtr SvmAt(const Request& request, const Queue& queue, const void* pointer) {
  Require(pointer != nullptr, CL_INVALID_VALUE, "the pointer is null");
  MemoryPtr memory = request.state.svm->Find(pointer, request.site);
  Require(memory || (queue.profile().svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0, CL_INVALID_VALUE,
          "the pointer is not one to SVM");
  if (memory) CheckUsable(*memory, queue);
  return memory;
}

void AllocateSvm(Request& request) {
  auto memory = std::make_shared<Memory>();
  memory->context = request.Object<Context>(Param::kContext);
  memory->flags = request.Get(Param::kFlags);
  memory->size = request.Get(Param::kSize);
  const auto alignment = request.Get<cl_uint>(Param::kAlignment);
  const bool fine = (memory->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
  const bool atomic = (memory->flags & CL_MEM_SVM_ATOMICS) != 0;
  const cl_mem_flags access = memory->flags & ~cl_mem_flags{CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS};
  Require((access & ~kKernelAccessFlags) == 0 && std::popcount(access) <= 1 && (fine || !atomic), CL_INVALID_VALUE,
          "the flags have unknown bits, or contradict each other");
  Require(memory->size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
  Require(std::popcount(alignment) <= 1 && alignment <= PageSize(), CL_INVALID_VALUE,
          "the alignment is no power of two, or larger than a page");
  CheckOnAnyDevice(*memory->context, [&](const DeviceProfile& profile) {
    CheckSvm(profile, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | (fine ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
                          (atomic ? CL_DEVICE_SVM_ATOMICS : 0));
  });
  ReturnSvm(request, memory, Unified::kNo);
}

void FreeSvm(Request& request) {
  request.Object<Context>(Param::kContext);
  if (const MemoryPtr memory = AllocationToFree(request, request.Get<const void*>(Param::kSvmPtr))) {
    FreeAllocation(request.state, memory, request.site);
  }
}

void EnqueueSvmFree(Request& request) {
  const QueuePtr queue = SvmQueueOf(request);
  std::vector<void*> pointers;
  std::vector<MemoryPtr> allocations;
  const Callback callback(request.call);
  for (const void* pointer : request.Pointers(Param::kSvmPointers, CL_INVALID_VALUE)) {
    pointers.push_back(const_cast<void*>(pointer));
    if (!callback && pointer != nullptr) allocations.push_back(AllocationToFree(request, pointer));
  }
  const auto free = [=](Execution& run) {
    for (const MemoryPtr& memory : allocations) FreeAllocation(run.state, memory, run.command->site);
    if (!callback) return;
    run.state.notifier->Post([callback, queue, pointers = pointers, handle = queue->Reveal()]() mutable {
      callback({.handle = handle, .num_pointers = static_cast<cl_uint>(pointers.size()), .pointers = pointers.data()});
    });
  };
  Enqueue(request, queue, {.run = free, .observed = static_cast<bool>(callback)});
}

void CopySvm(Request& request) {
  const QueuePtr queue = SvmQueueOf(request);
  const EffectRule& rule = RuleOf(request.function());
  const TransferSide to = SideOf(request, rule.to, nullptr);
  const TransferSide from = SideOf(request, rule.from, nullptr);
  Require(Intersection(to.addresses(), from.addresses()).empty(), CL_MEM_COPY_OVERLAP,
          "the source and the target overlap");
  EnqueueCopy(request, queue, from, to);
}

void FillSvm(Request& request) {
  const QueuePtr queue = SvmQueueOf(request);
  const Operand& operand = RuleOf(request.function()).to;
  SvmAt(request, *queue, request.Get<const void*>(*operand.base));
  const TransferSide to = SideOf(request, operand, nullptr);
  if (request.call.Has(Param::kValue))
    return EnqueueFill(request, queue, to, std::string(1, request.Get<char>(Param::kValue)));
  EnqueueFill(request, queue, to, PatternOf(request, to.addresses().offset, to.region.width));
}

void MapSvm(Request& request) {
  const QueuePtr queue = SvmQueueOf(request);
  const auto* pointer = request.Get<const char*>(Param::kSvmPtr);
  if (const MemoryPtr memory = SvmAt(request, *queue, pointer)) {
    Require(memory->storage->unified != Unified::kDevice, CL_INVALID_VALUE, "{} is on the device, and can't be mapped",
            *memory);
    Map(request, queue, InMemory(memory, Region::Line(pointer - memory->host, request.Get(Param::kSize))));
  } else {
    Enqueue(request, queue, {});
  }
}

void UnmapSvm(Request& request) {
  const QueuePtr queue = SvmQueueOf(request);
  const auto* pointer = request.Get<const void*>(Param::kSvmPtr);
  const MemoryPtr memory = SvmAt(request, *queue, pointer);
  const bool needs_no_map = !memory || (memory->storage->kind == Storage::Kind::kFineSvm && memory->mappings.empty());
  if (!needs_no_map) return Unmap(request, queue, memory, pointer);
  Enqueue(request, queue, {});
}

void MigrateSvm(Request& request) {
  const QueuePtr queue = SvmQueueOf(request);
  const auto pointers = request.Pointers(Param::kSvmPointers, CL_INVALID_VALUE);
  Require(!pointers.empty(), CL_INVALID_VALUE, "the list of pointers is empty");
  const auto* sizes = request.Get<const size_t*>(Param::kSizes);
  std::vector<MemoryPtr> allocations;
  std::vector<Range> ranges;
  for (size_t i = 0; i < pointers.size(); ++i) {
    const MemoryPtr memory = SvmAt(request, *queue, pointers[i]);
    if (!memory) continue;
    const uint64_t offset = static_cast<const char*>(pointers[i]) - memory->host;
    ranges.push_back(sizes != nullptr && sizes[i] != 0 ? Range{offset, sizes[i]} : memory->range());
    CheckInside(*memory, ranges.back());
    allocations.push_back(memory);
  }
  EnqueueMigration(request, queue, allocations, ranges);
}

}  // namespace

void ReturnSvm(Request& request, const MemoryPtr& memory, Unified unified) {
  const bool fine = (memory->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
  for (const DevicePtr& device : memory->context->devices) {
    CheckAllocationSize(memory->size, CL_INVALID_BUFFER_SIZE, device->profile);
  }
  memory->name = request.state.objects.NextName(ObjectKind::kSvm);
  memory->created = request.site;
  memory->storage = std::make_shared<Storage>(
      memory->name, memory->size, fine ? Storage::Kind::kFineSvm : Storage::Kind::kCoarseSvm, request.state.reporter);
  memory->storage->unified = unified;
  memory->storage->Watch({0, WholePages(memory->size)}, request.site);
  memory->host = memory->storage->data();
  request.state.svm->Add(memory);
  request.call.Return(memory->host);
}

MemoryPtr AllocationToFree(const Request& request, const void* pointer) {
  if (pointer == nullptr) return nullptr;
  MemoryPtr memory = request.state.svm->Find(pointer, request.site);
  Require(memory && memory->host == pointer, CL_INVALID_VALUE, "the pointer is not one that {} returned",
          request.call.info().fetched ? "an allocation" : "clSVMAlloc");
  Require((memory->storage->unified != Unified::kNo) == request.call.info().fetched, CL_INVALID_VALUE,
          "{} is from {}, and needs the function that goes with that", *memory, memory->created);
  return memory;
}

void FreeAllocation(State& state, const MemoryPtr& memory, CallSite site) {
  if (const Command* user = state.scheduler->PendingUser(*memory->storage)) {
    state.reporter->Report(
        HazardKind::kUseAfterRelease, "{} frees {} while {} has yet to use it. Wait for that first, or {}.", site,
        *memory, user->site,
        memory->storage->unified == Unified::kNo ? "put clEnqueueSVMFree after it" : "call clMemBlockingFreeINTEL");
  }
  state.svm->Free(memory, site);
}

Handlers SvmHandlers() {
  return {{Function::kSVMAlloc, AllocateSvm},          {Function::kSVMFree, FreeSvm},
          {Function::kEnqueueSVMFree, EnqueueSvmFree}, {Function::kEnqueueSVMMemcpy, CopySvm},
          {Function::kEnqueueSVMMemFill, FillSvm},     {Function::kEnqueueSVMMap, MapSvm},
          {Function::kEnqueueSVMUnmap, UnmapSvm},      {Function::kEnqueueSVMMigrateMem, MigrateSvm},
          {Function::kEnqueueMemsetINTEL, FillSvm}};
}

}  // namespace cltape::sim
