// A queue's commands on SVM. They go through the ICL20 that the memory came from.
#include "api/raii/calls.h"
#include "api/raii/memory/open_map.h"
#include "api/raii/memory/svm_allocation.h"
#include "cltape/raii/queue.h"

namespace cltape {
namespace {

void* SvmOn(const Queue& queue, const internal::SvmLocation& part) {
  return part.memory->UseOn(ReferenceOf(queue), part.elements.offset());
}

}  // namespace

Event Queue::WriteBytes(const InSvm& to, Source from, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMMemcpy, after, &to.memory->api);
  void* target = SvmOn(*this, to);
  call.CheckFits(from.size(), to.elements);
  return call.RunWithHostMemory(blocking, target, from.data(), from.size());
}

Event Queue::ReadBytes(const InSvm& from, Target to, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMMemcpy, after, &from.memory->api);
  const void* source = SvmOn(*this, from);
  call.CheckFits(to.size(), from.elements);
  return call.RunWithHostMemory(blocking, to.data(), source, to.size());
}

Event Queue::CopyBytes(const InSvm& from, const InSvm& to, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMMemcpy, after, &to.memory->api);
  const void* source = SvmOn(*this, from);
  void* target = SvmOn(*this, to);
  call.CheckFits(from.elements.size(), to.elements);
  return call.Run(CL_FALSE, target, source, from.elements.size());
}

Event Queue::FillBytes(const InSvm& to, const void* value, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMMemFill, after, &to.memory->api);
  call.CheckNotEmpty(to.elements);
  return call.Run(SvmOn(*this, to), value, to.elements.element_size, to.elements.size());
}

MappedView Queue::MapBytes(const InSvm& part, cl_map_flags flags, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMMap, after, &part.memory->api);
  call.CheckNotEmpty(part.elements);
  void* data = SvmOn(*this, part);
  Event mapped = call.Run(blocking, flags, data, part.elements.size());
  return {{data, {part.elements.count, 1, 1}},
          {.queue = ReferenceOf(*this), .svm = part.memory, .event = std::move(mapped)}};
}

Event Queue::MigrateSvm(const InSvm& part, cl_mem_migration_flags flags, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMMigrateMem, after, &part.memory->api);
  call.CheckNotEmpty(part.elements);  // To OpenCL, a size of 0 means all of it.
  if (dynamic_cast<ICL21*>(&part.memory->api) == nullptr)
    call.Refuse("it came with OpenCL 2.1, and the SVM's backend is no ICL21");
  const void* pointer = SvmOn(*this, part);
  const size_t size = part.elements.size();
  return call.Run(1, &pointer, &size, flags);
}

Event Queue::FreeSvm(const InSvm& whole, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueSVMFree, after, &whole.memory->api);
  internal::SvmAllocation& svm = *whole.memory;
  void* pointer = svm.At(0);
  if (!svm.owned) call.Refuse("the SVM is borrowed");
  if (svm.maps > 0) call.Refuse("the SVM is still mapped");
  Event freed = call.Run(1, &pointer, nullptr, nullptr);
  svm.MarkFreed();
  return freed;
}

}  // namespace cltape
