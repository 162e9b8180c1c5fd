// A queue itself, and the commands that move no data.
#include "cltape/raii/queue.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape {
namespace {

internal::Reference NewQueue(const Context& context, const Device& device, cl_command_queue_properties properties) {
  cl_int status = CL_SUCCESS;
  cl_command_queue queue = context.api().CreateCommandQueue(context.handle(), HandleOf(device), properties, &status);
  return internal::Created(context.api(), Function::kCreateCommandQueue, queue, status);
}

Device FirstDeviceOf(const Context& context) {
  const std::vector<Device> devices = context.Devices();
  if (devices.empty()) internal::RefuseCall(Function::kCreateCommandQueue, "the context lists no device");
  return devices.front();
}

// The driver takes one count for all three arrays, and so can't see that they disagree.
void CheckDimensions(const Coordinates& offset, const Extent& global, const Extent& local) {
  const auto refuse = [&](std::string_view other) {
    internal::RefuseCall(Function::kEnqueueNDRangeKernel,
                         Format("the global size has {}{}", Plural(global.dimensions(), "dimension"), other));
  };
  if (global.dimensions() == 0) refuse("");
  if (local.dimensions() != 0 && local.dimensions() != global.dimensions()) {
    refuse(Format(", and the local size has {}", local.dimensions()));
  }
  for (size_t i = global.dimensions(); i < offset.size(); ++i) {
    if (offset[i] != 0) refuse(", and the offset has more");
  }
}

}  // namespace

Queue::Queue(const Context& context, cl_command_queue_properties properties)
    : Queue(context, FirstDeviceOf(context), properties) {}

Queue::Queue(const Context& context, const Device& device, cl_command_queue_properties properties)
    : Wrapper(NewQueue(context, device, properties)) {}

void Queue::Flush() const { ThrowIfFailed(Function::kFlush, api().Flush(handle())); }
void Queue::Finish() const { ThrowIfFailed(Function::kFinish, api().Finish(handle())); }

Event Queue::Marker(const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueMarkerWithWaitList, after);
  return call.Done(api().EnqueueMarkerWithWaitList(handle(), call.count(), call.waits(), call.event()));
}

Event Queue::Barrier(const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueBarrierWithWaitList, after);
  return call.Done(api().EnqueueBarrierWithWaitList(handle(), call.count(), call.waits(), call.event()));
}

Event Queue::Launch(const Kernel& kernel, const Extent& global, const Extent& local, const WaitList& after) const {
  return LaunchAt(kernel, {}, global, local, after);
}

Event Queue::LaunchAt(const Kernel& kernel, const Coordinates& offset, const Extent& global, const Extent& local,
                      const WaitList& after) const {
  CheckDimensions(offset, global, local);
  internal::Enqueuing call(api(), Function::kEnqueueNDRangeKernel, after);
  kernel.PrepareLaunch(ReferenceOf(*this));
  const cl_int status = api().EnqueueNDRangeKernel(
      handle(), kernel.handle(), global.dimensions(), offset == Coordinates{} ? nullptr : offset.data(),
      global.sizes().data(), local.dimensions() == 0 ? nullptr : local.sizes().data(), call.count(), call.waits(),
      call.event());
  if (status != CL_SUCCESS) throw CallError(Function::kEnqueueNDRangeKernel, status, kernel.Describe());
  return call.Done(status);
}

Event Queue::LaunchTask(const Kernel& kernel, const WaitList& after) const {
  internal::Enqueuing call(api(), Function::kEnqueueTask, after);
  kernel.PrepareLaunch(ReferenceOf(*this));
  const cl_int status = api().EnqueueTask(handle(), kernel.handle(), call.count(), call.waits(), call.event());
  if (status != CL_SUCCESS) throw CallError(Function::kEnqueueTask, status, kernel.Describe());
  return call.Done(status);
}

}  // namespace cltape
