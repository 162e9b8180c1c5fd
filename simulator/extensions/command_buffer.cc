#include "simulator/extensions/command_buffer.h"

#include <utility>

#include "api/call/revisions.h"
#include "base/os/memory/readable.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/hazards/reporter.h"

namespace cltape::sim {
namespace {

bool IsOlderThan(const Queue& queue, cl_version revision) {
  const auto& answers = queue.device->description.answers;
  const auto versions = answers.find(CL_DEVICE_EXTENSIONS_WITH_VERSION);
  return versions != answers.end() && RevisionOf(versions->second, "cl_khr_command_buffer") < revision;
}

// Revision 0.9.8 has no pending state, and leaves it to the program to order the runs.
bool HasPendingState(const Queue& queue) { return IsOlderThan(queue, CL_MAKE_VERSION(0, 9, 8)); }

void CheckQueue(const Queue& queue) {
  const DeviceDescription& answers = queue.device->description;
  const uint64_t lacking = answers.Number(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR) & ~queue.flags;
  const uint64_t surplus = queue.flags & ~answers.Number(CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR);
  RequireWithinLimit(lacking == 0 && surplus == 0, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
                     "the device's command buffers need a queue {} {}", lacking != 0 ? "with" : "without",
                     EnumName(EnumGroup::kCommandQueueProperties, lacking != 0 ? lacking : surplus));
}

void CreateCommandBuffer(Request& request) {
  const auto queues = request.Objects<Queue>(Param::kQueues);
  Require(queues.size() == 1, CL_INVALID_VALUE, "it takes one queue, and is given {}", queues.size());
  auto buffer = std::make_shared<CommandBuffer>();
  buffer->queue = queues[0];
  CheckQueue(*buffer->queue);
  buffer->properties = request.ReadProperties(
      {CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR}, CL_INVALID_VALUE);
  const uint64_t flags = buffer->flags();
  Require((flags & ~uint64_t{CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR}) == 0,
          CL_INVALID_VALUE, "the flags have unknown bits");
  const DeviceProfile& profile = buffer->queue->profile();
  RequireWithinLimit((flags & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR) == 0 ||
                         (profile.other.Number(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR) &
                          CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR) != 0,
                     CL_INVALID_PROPERTY, "the device has no CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR");
  RequireWithinLimit(
      (flags & CL_COMMAND_BUFFER_MUTABLE_KHR) == 0 || profile.HasExtension("cl_khr_command_buffer_mutable_dispatch"),
      CL_INVALID_PROPERTY, "the device has no cl_khr_command_buffer_mutable_dispatch");
  request.Return(buffer);
}

std::shared_ptr<CommandBuffer> RecordingBuffer(const Request& request) {
  auto buffer = request.Object<CommandBuffer>(Param::kCommandBuffer);
  Require(!buffer->finalized, CL_INVALID_OPERATION, "{} is finalized", *buffer);
  return buffer;
}

// A sync point is its command's position, plus one.
std::vector<size_t> SyncPointsOf(const Request& request, const CommandBuffer& buffer) {
  const auto* points = request.Get<const cl_uint*>(Param::kSyncPoints);
  const auto count = request.Get<cl_uint>(Param::kNumSyncPoints);
  Require((points == nullptr) == (count == 0) && IsReadable(points, count * sizeof *points),
          CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "only one of the list of sync points and its length is given");
  std::vector<size_t> positions;
  for (const cl_uint point : std::span(points, count)) {
    Require(point != 0 && point <= buffer.entries.size(), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "{} has no sync point {}", buffer, point);
    positions.push_back(point - 1);
  }
  return positions;
}

Work WorkOfTransfer(const Request& request, const CommandBuffer& buffer) {
  request.ReadProperties({}, CL_INVALID_VALUE);
  Require(request.Get(Role::kNewHandles) == 0, CL_INVALID_VALUE, "only a launch has a mutable handle");
  Call call(request.call.info().like);
  for (const ParameterInfo& parameter : call.info().parameters) {
    if (request.call.Has(parameter.id)) call.Set(parameter.id, request.Get(parameter.id));
  }
  Work work;
  Request enqueue(request.state, call, request.site, request.lock);
  enqueue.recorded_queue = buffer.queue;
  enqueue.recorded_work = &work;
  RunHandler(enqueue);
  return work;
}

void RecordCommand(Request& request) {
  const auto buffer = RecordingBuffer(request);
  Require(request.Get(Param::kCommandQueue) == 0, CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
  CommandBuffer::Entry entry{request.site, {}, SyncPointsOf(request, *buffer)};
  const auto launch = request.call.Has(Param::kKernel) ? RecordLaunch(request, *buffer) : nullptr;
  entry.work = launch ? WorkOf(request, *launch, *buffer->queue) : WorkOfTransfer(request, *buffer);

  const size_t position = buffer->entries.size();
  const bool is_barrier = request.function() == Function::kCommandBarrierWithWaitListKHR;
  if (is_barrier && entry.before.empty()) entry.before = std::exchange(buffer->since_barrier, {});
  if (buffer->barrier) entry.before.push_back(*buffer->barrier);
  if (is_barrier) buffer->barrier = position;
  buffer->since_barrier.push_back(position);
  buffer->entries.push_back(std::move(entry));
  WriteNumber(request.call, Param::kSyncPoint, position + 1);
  if (auto** handle = request.Get<void**>(Role::kNewHandles)) {
    launch->buffer = buffer;
    launch->position = position;
    *handle = request.Publish(buffer->handles.emplace_back(launch), MutableCommand::kKind);
  }
}

QueuePtr QueueForRun(const Request& request, const CommandBuffer& buffer) {
  const auto queues = request.Objects<Queue>(Param::kQueues);
  Require(queues.size() <= 1, CL_INVALID_VALUE, "{} has one queue, and is given {}", buffer, queues.size());
  if (queues.empty()) return buffer.queue;
  Require(queues[0]->context == buffer.queue->context, CL_INVALID_CONTEXT, "{} and {} are of two contexts", buffer,
          *queues[0]);
  Require(queues[0]->device == buffer.queue->device, CL_INVALID_DEVICE, "{} and {} are for two devices", buffer,
          *queues[0]);
  CheckQueue(*queues[0]);
  Require(queues[0]->flags == buffer.queue->flags || !IsOlderThan(*queues[0], CL_MAKE_VERSION(0, 9, 7)),
          CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, "{} has other properties than the queue of {}", *queues[0], buffer);
  return queues[0];
}

// Its commands lie between two that do nothing, and keep the calls that recorded them for their reports.
void EnqueueCommandBuffer(Request& request) {
  const auto buffer = request.Object<CommandBuffer>(Param::kCommandBuffer);
  const QueuePtr queue = QueueForRun(request, *buffer);
  Require(buffer->finalized, CL_INVALID_OPERATION, "{} is not finalized", *buffer);
  Require(
      !buffer->pending() || (buffer->flags() & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR) != 0 || !HasPendingState(*queue),
      CL_INVALID_OPERATION,
      "{} may still be running. Wait for that, or make it with CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR", *buffer);
  const CommandPtr start = AddCommand(request, queue, {}, WaitListOf(request, *queue));
  std::vector<CommandPtr> commands;
  for (const CommandBuffer::Entry& entry : buffer->entries) {
    std::vector<CommandPtr> waits = {commands.empty() || buffer->queue->out_of_order() ? start : commands.back()};
    for (const size_t position : entry.before) waits.push_back(commands[position]);
    const Request recorded(request.state, request.call, entry.site, request.lock);
    commands.push_back(AddCommand(recorded, queue, entry.work, std::move(waits)));
    if (Info(entry.site.function).Has(Param::kKernel)) request.state.reporter->NoteLaunch();
  }
  commands.push_back(start);
  buffer->last_run = AddCommand(request, queue, {}, std::move(commands));
  GiveEvent(request, queue, buffer->last_run);
}

void GetCommandBufferInfo(Request& request) {
  const auto buffer = request.Object<CommandBuffer>(Param::kCommandBuffer);
  const uint64_t state = !buffer->finalized ? CL_COMMAND_BUFFER_STATE_RECORDING_KHR
                         : buffer->pending() && HasPendingState(*buffer->queue)
                             ? CL_COMMAND_BUFFER_STATE_PENDING_KHR
                             : CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
  request.ReplyFrom({{CL_COMMAND_BUFFER_QUEUES_KHR, Answer::Array<void*>({buffer->queue->handle})},
                     {CL_COMMAND_BUFFER_NUM_QUEUES_KHR, 1},
                     {CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, buffer->ReferenceCount()},
                     {CL_COMMAND_BUFFER_STATE_KHR, state},
                     {CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, buffer->properties.ToAnswer()},
                     {CL_COMMAND_BUFFER_CONTEXT_KHR, buffer->queue->context}});
}

}  // namespace

void CommandBuffer::Released(Request& request) {
  for (const auto& handle : std::exchange(handles, {})) request.state.objects.Release(*handle, request.site);
}

Handlers CommandBufferHandlers() {
  Handlers handlers = {
      {Function::kCreateCommandBufferKHR, CreateCommandBuffer},
      {Function::kFinalizeCommandBufferKHR, [](Request& request) { RecordingBuffer(request)->finalized = true; }},
      {Function::kEnqueueCommandBufferKHR, EnqueueCommandBuffer},
      {Function::kGetCommandBufferInfoKHR, GetCommandBufferInfo}};
  for (const FunctionInfo& info : kFunctions) {
    if (info.Has(Param::kSyncPoint)) handlers.push_back({info.id, RecordCommand});
  }
  return handlers;
}

}  // namespace cltape::sim
