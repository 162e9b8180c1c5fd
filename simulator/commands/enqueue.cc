#include "simulator/commands/enqueue.h"

#include "model/effects/rules.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/event.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

// As on real drivers, memory is allocated by the first command that needs it.
void FindRoom(const Request& request, Device& device, const Memory& memory) {
  if (memory.storage->MakeResident(device)) return;
  request.state.scheduler->RunAll();  // Pending commands may be all that keeps other objects alive.
  if (memory.storage->MakeResident(device)) return;
  const std::string rule = Format("{} needs {}, and {} of the device's {} (CL_DEVICE_GLOBAL_MEM_SIZE) are taken",
                                  memory, ByteSize(memory.storage->size), ByteSize(device.root().used_memory),
                                  ByteSize(device.root().profile.global_mem_size));
  // No hazard: a correct program may free something, and try again.
  request.state.reporter->Mention(Format("the device is out of memory in {}: {}", request.site, rule));
  throw Refusal{CL_MEM_OBJECT_ALLOCATION_FAILURE, rule, Refusal::Kind::kTold};
}

// Of a blocking write, OpenCL 1.x promises only that its source may be used again.
bool MayOutlastItsCall(const Command& blocking) {
  const cl_command_type type = blocking.work.type;
  return blocking.queue->profile().version < 20 &&
         (type == CL_COMMAND_WRITE_BUFFER || type == CL_COMMAND_WRITE_BUFFER_RECT || type == CL_COMMAND_WRITE_IMAGE);
}

bool Blocks(const Call& call) { return call.Has(Role::kBlocking) && call.Get<cl_bool>(Role::kBlocking) != CL_FALSE; }

}  // namespace

std::vector<CommandPtr> WaitListOf(const Request& request, const Queue& queue) {
  if (!request.call.Has(Param::kEventList)) return {};
  return CommandsOf(request.Objects<Event>(Param::kEventList, CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_EVENT_WAIT_LIST),
                    *queue.context);
}

CommandPtr AddCommand(const Request& request, const QueuePtr& queue, Work work, std::vector<CommandPtr> waits) {
  for (const MemoryPtr& memory : work.memory) FindRoom(request, *queue->device, *memory);
  auto command = std::make_shared<Command>();
  command->before = std::move(waits);
  command->site = request.site;
  command->queue = queue;
  command->work = std::move(work);
  command->work.type = RuleOf(request.function()).command;
  const bool blocking = Blocks(request.call);
  command->outlasts_call = blocking && MayOutlastItsCall(*command);
  request.state.scheduler->Add(command, blocking);
  return command;
}

void GiveEvent(const Request& request, const QueuePtr& queue, const CommandPtr& command) {
  auto* handle = request.call.Has(Role::kNewEvent) ? request.Get<cl_event*>(Role::kNewEvent) : nullptr;
  if (handle == nullptr) return;
  auto event = std::make_shared<Event>();
  event->context = queue->context;
  event->queue = queue;
  event->command = command;
  event->profiled = (queue->flags & CL_QUEUE_PROFILING_ENABLE) != 0;
  *handle = static_cast<cl_event>(request.Publish(event, Event::kKind));
}

bool Enqueue(Request& request, const QueuePtr& queue, Work work) {
  if (request.recorded_work != nullptr) {
    *request.recorded_work = std::move(work);
    return true;
  }
  const CommandPtr command = AddCommand(request, queue, std::move(work), WaitListOf(request, *queue));
  if (Blocks(request.call) && !WaitAndCheck(request, {command})) return false;
  GiveEvent(request, queue, command);
  return true;
}

}  // namespace cltape::sim
