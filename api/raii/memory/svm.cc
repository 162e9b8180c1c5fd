#include "cltape/raii/svm.h"

#include <algorithm>

#include "api/raii/calls.h"
#include "api/raii/memory/svm_allocation.h"
#include "base/text/text.h"

namespace cltape::internal {

SvmAllocation::SvmAllocation(ICL20& backend, Context context, void* pointer, bool owns)
    : api(backend), owned(owns), context_(std::move(context)), pointer_(pointer) {}

SvmAllocation::~SvmAllocation() {
  if (!owned || pointer_ == nullptr) return;
  for (const Reference& queue : queues_)
    WarnIfFailed(Function::kFinish, queue.api->Finish(queue.As<cl_command_queue>()));
  api.SVMFree(context_.handle(), pointer_);
}

std::byte* SvmAllocation::At(size_t offset) const {
  auto* start = static_cast<std::byte*>(pointer());
  if (start == nullptr) throw Error("the SVM was freed by Queue::Free()");
  return start + offset;
}

std::byte* SvmAllocation::UseOn(const Reference& queue, size_t offset) {
  std::byte* place = At(offset);
  const std::lock_guard lock(mutex_);
  const auto same = [&](const Reference& known) { return known.object == queue.object; };
  if (std::ranges::any_of(queues_, same)) return place;
  // The owner of a borrowed queue may release it first.
  const bool borrowed = queue.object.use_count() == 0;
  queues_.push_back(borrowed ? Reference(*queue.api, ObjectKind::kQueue, queue.object.get(), Ownership::kRetain)
                             : queue);
  return place;
}

SvmReference NewSvm(ICL20& api, const Context& context, cl_svm_mem_flags flags, size_t size, size_t alignment) {
  RefuseIfEmpty(Function::kSVMAlloc, size);
  // 0 stands for the size of the device's largest type, which is at least an int16.
  const cl_uint wanted = alignment > sizeof(cl_int16) ? static_cast<cl_uint>(alignment) : 0;
  void* pointer = api.SVMAlloc(HandleOf(context), flags, size, wanted);
  if (pointer == nullptr) {
    throw Error(Format("clSVMAlloc failed for {} with {}: the device has no such SVM, or no room", ByteSize(size),
                       EnumName(EnumGroup::kMemFlags, flags)));
  }
  return WrapSvm(api, context, pointer, Ownership::kAdopt);
}

SvmReference WrapSvm(ICL20& api, const Context& context, void* pointer, Ownership ownership) {
  if (!context) ThrowEmpty(ObjectKind::kContext);
  if (pointer == nullptr) throw Error("the SVM to wrap is a null pointer");
  if (ownership == Ownership::kRetain) throw Error("SVM has no reference count: adopt it, or borrow it");
  return std::make_shared<SvmAllocation>(api, context, pointer, ownership == Ownership::kAdopt);
}

void* SvmPointer(const SvmReference& svm) { return svm ? svm->pointer() : nullptr; }

}  // namespace cltape::internal
