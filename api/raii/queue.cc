// A queue itself, and the commands that move no data.
#include "cltape/raii/queue.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape {
namespace {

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
    : Wrapper(internal::Create(context.api(),
                               Call(Function::kCreateCommandQueue, context.handle(), HandleOf(device), properties))) {}

void Queue::Flush() const { ThrowIfFailed(Function::kFlush, api().Flush(handle())); }
void Queue::Finish() const { ThrowIfFailed(Function::kFinish, api().Finish(handle())); }

Event Queue::Marker(const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueMarkerWithWaitList, after);
  return call.Run();
}

Event Queue::Barrier(const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueBarrierWithWaitList, after);
  return call.Run();
}

Event Queue::Launch(const Kernel& kernel, const Extent& global, const Extent& local, const WaitList& after) const {
  return LaunchAt(kernel, {}, global, local, after);
}

Event Queue::LaunchAt(const Kernel& kernel, const Coordinates& offset, const Extent& global, const Extent& local,
                      const WaitList& after) const {
  CheckDimensions(offset, global, local);
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueNDRangeKernel, after);
  kernel.PrepareLaunch(ReferenceOf(*this));
  call.detail = [&] { return kernel.Describe(); };
  return call.Run(kernel.handle(), global.dimensions(), offset == Coordinates{} ? nullptr : offset.data(),
                  global.sizes().data(), local.dimensions() == 0 ? nullptr : local.sizes().data());
}

Event Queue::LaunchTask(const Kernel& kernel, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueTask, after);
  kernel.PrepareLaunch(ReferenceOf(*this));
  call.detail = [&] { return kernel.Describe(); };
  return call.Run(kernel.handle());
}

}  // namespace cltape
