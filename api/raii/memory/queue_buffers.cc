// A queue's commands on buffers.
#include "api/raii/calls.h"
#include "api/raii/memory/open_map.h"
#include "cltape/raii/queue.h"

namespace cltape {

Event Queue::WriteBytes(const InBuffer& to, Source from, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueWriteBuffer, after);
  call.CheckFits(from.size(), to.elements);
  return call.RunWithHostMemory(to.memory.As<cl_mem>(), blocking, to.elements.offset(), from.size(), from.data());
}

Event Queue::ReadBytes(const InBuffer& from, Target to, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueReadBuffer, after);
  call.CheckFits(to.size(), from.elements);
  return call.RunWithHostMemory(from.memory.As<cl_mem>(), blocking, from.elements.offset(), to.size(), to.data());
}

Event Queue::CopyBytes(const InBuffer& from, const InBuffer& to, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueCopyBuffer, after);
  call.CheckFits(from.elements.size(), to.elements);
  return call.Run(from.memory.As<cl_mem>(), to.memory.As<cl_mem>(), from.elements.offset(), to.elements.offset(),
                  from.elements.size());
}

Event Queue::FillBytes(const InBuffer& to, const void* value, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueFillBuffer, after);
  call.CheckNotEmpty(to.elements);
  return call.Run(to.memory.As<cl_mem>(), value, to.elements.element_size, to.elements.offset(), to.elements.size());
}

MappedView Queue::MapBytes(const InBuffer& part, cl_map_flags flags, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueMapBuffer, after);
  call.CheckNotEmpty(part.elements);
  Event mapped = call.Run(part.memory.As<cl_mem>(), blocking, flags, part.elements.offset(), part.elements.size());
  return {{call.result, {part.elements.count, 1, 1}},
          {.queue = ReferenceOf(*this), .memory = part.memory, .event = std::move(mapped)}};
}

}  // namespace cltape
