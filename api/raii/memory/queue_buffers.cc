// A queue's commands on buffers.
#include "api/raii/calls.h"
#include "api/raii/memory/open_map.h"
#include "cltape/raii/queue.h"

namespace cltape {

Event Queue::WriteBytes(const InBuffer& to, Source from, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueWriteBuffer, after);
  call.CheckFits(from.size(), to.elements);
  return call.DoneWithHostMemory(api().EnqueueWriteBuffer(handle(), to.memory.As<cl_mem>(), blocking,
                                                          to.elements.offset(), from.size(), from.data(), call.count(),
                                                          call.waits(), call.event(blocking)));
}

Event Queue::ReadBytes(const InBuffer& from, Target to, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueReadBuffer, after);
  call.CheckFits(to.size(), from.elements);
  return call.DoneWithHostMemory(api().EnqueueReadBuffer(handle(), from.memory.As<cl_mem>(), blocking,
                                                         from.elements.offset(), to.size(), to.data(), call.count(),
                                                         call.waits(), call.event(blocking)));
}

Event Queue::CopyBytes(const InBuffer& from, const InBuffer& to, const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueCopyBuffer, after);
  call.CheckFits(from.elements.size(), to.elements);
  return call.Done(api().EnqueueCopyBuffer(handle(), from.memory.As<cl_mem>(), to.memory.As<cl_mem>(),
                                           from.elements.offset(), to.elements.offset(), from.elements.size(),
                                           call.count(), call.waits(), call.event()));
}

Event Queue::FillBytes(const InBuffer& to, const void* value, const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueFillBuffer, after);
  call.CheckNotEmpty(to.elements);
  return call.Done(api().EnqueueFillBuffer(handle(), to.memory.As<cl_mem>(), value, to.elements.element_size,
                                           to.elements.offset(), to.elements.size(), call.count(), call.waits(),
                                           call.event()));
}

MappedView Queue::MapBytes(const InBuffer& part, cl_map_flags flags, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueMapBuffer, after);
  call.CheckNotEmpty(part.elements);
  cl_int status = CL_SUCCESS;
  void* data = api().EnqueueMapBuffer(handle(), part.memory.As<cl_mem>(), blocking, flags, part.elements.offset(),
                                      part.elements.size(), call.count(), call.waits(), call.event(), &status);
  return {{data, {part.elements.count, 1, 1}},
          {.queue = ReferenceOf(*this), .memory = part.memory, .event = call.Done(status)}};
}

}  // namespace cltape
