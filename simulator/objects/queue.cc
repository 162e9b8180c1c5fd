#include "simulator/objects/queue.h"

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/objects/event.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

constexpr cl_command_queue_properties kHostQueueFlags =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

void CheckQueueFlags(cl_command_queue_properties flags, const DeviceProfile& profile) {
  Require((flags & ~kHostQueueFlags) == 0, CL_INVALID_VALUE, "the queue's properties have unknown bits");
  const cl_command_queue_properties lacking = flags & ~profile.queue_on_host_properties;
  Require(lacking == 0, CL_INVALID_QUEUE_PROPERTIES, "the device has no {}",
          EnumName(EnumGroup::kCommandQueueProperties, lacking));
}

// Refuses a queue on the device: with the specification's error if the call is invalid, or else as not simulated.
void CheckDeviceQueue(const Queue& queue) {
  const bool on_device = (queue.flags & CL_QUEUE_ON_DEVICE) != 0;
  Require(on_device || !queue.properties.Find(CL_QUEUE_SIZE), CL_INVALID_VALUE,
          "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE");
  if (!on_device) return;
  Require(queue.out_of_order(), CL_INVALID_VALUE, "a queue on the device must be out of order");
  NotSimulated("queues on the device", CL_INVALID_QUEUE_PROPERTIES);
}

void CreateQueue(Request& request) {
  auto queue = std::make_shared<Queue>();
  queue->context = request.Object<Context>(Param::kContext);
  queue->device = request.Object<Device>(Param::kDevice);
  Require(queue->context->Has(*queue->device), CL_INVALID_DEVICE, "{} is not in {}", *queue->device, *queue->context);
  if (request.function() == Function::kCreateCommandQueue) {
    queue->flags = request.Get(Param::kProperties);
  } else {
    queue->properties = request.ReadProperties(
        {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR}, CL_INVALID_VALUE);
    for (const auto& [hint, extension] : {std::pair(CL_QUEUE_PRIORITY_KHR, "cl_khr_priority_hints"),
                                          std::pair(CL_QUEUE_THROTTLE_KHR, "cl_khr_throttle_hints")}) {
      Require(!queue->properties.Find(hint) || queue->profile().HasExtension(extension), CL_INVALID_QUEUE_PROPERTIES,
              "the device has no {}", extension);
    }
    queue->flags = queue->properties.Find(CL_QUEUE_PROPERTIES).value_or(0);
    CheckDeviceQueue(*queue);
  }
  CheckQueueFlags(queue->flags, queue->profile());
  request.Return(queue);
}

void GetQueueInfo(Request& request) {
  const QueuePtr queue = QueueOf(request);
  Require(request.query() != CL_QUEUE_SIZE || request.state.platform->version < 20, CL_INVALID_COMMAND_QUEUE,
          "only a queue on the device has a size");
  request.ReplyFrom({{CL_QUEUE_CONTEXT, queue->context},
                     {CL_QUEUE_DEVICE, queue->device},
                     {CL_QUEUE_REFERENCE_COUNT, queue->ReferenceCount()},
                     {CL_QUEUE_PROPERTIES, queue->flags},
                     {CL_QUEUE_DEVICE_DEFAULT, Answer(), 21},
                     {CL_QUEUE_PROPERTIES_ARRAY, queue->properties.ToAnswer(), 30}});
}

void FinishQueue(Request& request) {
  const QueuePtr queue = QueueOf(request);
  request.state.scheduler->Wait(request, std::vector(queue->last));  // A copy: other threads may enqueue.
}

void SetQueueProperty(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const cl_command_queue_properties flags = request.Get(Param::kProperties);
  CheckQueueFlags(flags, queue->profile());
  if (auto* old = request.Get<cl_command_queue_properties*>(Param::kOldProperties)) *old = queue->flags;
  const cl_command_queue_properties changed =
      request.Get<cl_bool>(Param::kEnable) != CL_FALSE ? queue->flags | flags : queue->flags & ~flags;
  if (((changed ^ queue->flags) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) FinishQueue(request);
  queue->flags = changed;
}

void EnqueueSynchronization(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const Function function = request.function();
  if (function == Function::kEnqueueMarker) {
    Require(request.Get(Role::kNewEvent) != 0, CL_INVALID_VALUE, "the event is null");
  } else if (function == Function::kEnqueueWaitForEvents) {
    Require(!request.Objects<Event>(Param::kEventList).empty(), CL_INVALID_VALUE, "the list of events is empty");
  }
  Enqueue(request, queue, {});
}

}  // namespace

void Queue::Released(Request& request) { request.state.scheduler->RunQueue(*this); }

void Queue::Append(const CommandPtr& command) {
  const cl_command_type type = command->work.type;
  const bool synchronizes = type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER;
  std::vector<CommandPtr>& before = command->before;
  if (!out_of_order() || (synchronizes && before.empty())) {
    before.insert(before.end(), last.begin(), last.end());
    last.clear();
  } else if (barrier) {
    before.push_back(barrier);
  }
  if (last.size() > prune_at) {
    std::erase_if(last, [](const CommandPtr& earlier) { return earlier->order.place.known(); });
    prune_at = 2 * last.size();
  }
  last.push_back(command);
  if (type == CL_COMMAND_BARRIER) barrier = command;
}

Handlers QueueHandlers() {
  return {{Function::kCreateCommandQueue, CreateQueue},
          {Function::kCreateCommandQueueWithProperties, CreateQueue},
          {Function::kGetCommandQueueInfo, GetQueueInfo},
          {Function::kSetCommandQueueProperty, SetQueueProperty},
          {Function::kFlush, [](Request& request) { request.state.scheduler->Flush(*QueueOf(request)); }},
          {Function::kFinish, FinishQueue},
          {Function::kEnqueueMarker, EnqueueSynchronization},
          {Function::kEnqueueMarkerWithWaitList, EnqueueSynchronization},
          {Function::kEnqueueBarrier, EnqueueSynchronization},
          {Function::kEnqueueBarrierWithWaitList, EnqueueSynchronization},
          {Function::kEnqueueWaitForEvents, EnqueueSynchronization}};
}

}  // namespace cltape::sim
