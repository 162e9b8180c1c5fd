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

}  // namespace

bool Enqueue(Request& request, const QueuePtr& queue, Work work) {
  const Call& call = request.call;
  auto command = std::make_shared<Command>();
  if (call.Has(Param::kEventList)) {
    command->before =
        CommandsOf(request.Objects<Event>(Param::kEventList, CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_EVENT_WAIT_LIST),
                   *queue->context);
  }
  for (const MemoryPtr& memory : work.memory) FindRoom(request, *queue->device, *memory);
  command->site = request.site;
  command->queue = queue;
  command->work = std::move(work);
  command->work.type = RuleOf(call.function()).command;
  const bool blocking = call.Has(Role::kBlocking) && call.Get<cl_bool>(Role::kBlocking) != CL_FALSE;
  command->outlasts_call = blocking && MayOutlastItsCall(*command);
  request.state.scheduler->Add(command, blocking);
  if (blocking && !WaitAndCheck(request, {command})) return false;

  if (auto* handle = call.Has(Role::kNewEvent) ? call.Get<cl_event*>(Role::kNewEvent) : nullptr) {
    auto event = std::make_shared<Event>();
    event->context = queue->context;
    event->queue = queue;
    event->command = command;
    event->profiled = (queue->flags & CL_QUEUE_PROFILING_ENABLE) != 0;
    *handle = static_cast<cl_event>(request.Publish(event, Event::kKind));
  }
  return true;
}

}  // namespace cltape::sim
