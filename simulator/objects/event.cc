#include "simulator/objects/event.h"

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

void WaitForEvents(Request& request) {
  const auto events = request.Objects<Event>(Param::kEventList);
  Require(!events.empty(), CL_INVALID_VALUE, "the list of events is empty");
  WaitAndCheck(request, CommandsOf(events, *events[0]->context));
}

void CreateUserEvent(Request& request) {
  auto event = std::make_shared<Event>();
  event->context = request.Object<Context>(Param::kContext);
  event->command = request.state.scheduler->NewUserEvent(request.site);
  event->command->event = event.get();
  request.Return(event);
}

void SetUserEventStatus(Request& request) {
  const auto event = request.Object<Event>(Param::kEvent);
  const auto status = request.Get<cl_int>(Param::kExecutionStatus);
  Require(!event->queue, CL_INVALID_EVENT, "{} is no user event", *event);
  Require(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status is neither CL_COMPLETE nor negative");
  Require(!event->command->ended(), CL_INVALID_OPERATION, "{} has been set already", *event);
  request.state.scheduler->SetUserEvent(event->command, status);
}

void SetEventCallback(Request& request) {
  const auto event = request.Object<Event>(Param::kEvent);
  const auto trigger = request.Get<cl_int>(Param::kCommandExecCallbackType);
  const Callback callback(request.call);
  Require(static_cast<bool>(callback), CL_INVALID_VALUE, "the callback is null");
  Require(trigger >= CL_COMPLETE && trigger <= CL_SUBMITTED, CL_INVALID_VALUE,
          "the status is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
  request.state.scheduler->Listen(event->command, {event, trigger, callback});
}

void GetEventInfo(Request& request) {
  const auto event = request.Object<Event>(Param::kEvent);
  if (request.query() == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    if (request.Get(Role::kAnswer) == 0) return request.Reply(Answer());  // Asking for the size is no poll.
    return request.Reply(Answer::Number(request.state.scheduler->Poll(request, event->command)));
  }
  request.ReplyFrom({{CL_EVENT_COMMAND_QUEUE, event->queue},
                     {CL_EVENT_CONTEXT, event->context},
                     {CL_EVENT_COMMAND_TYPE, event->command->work.type},
                     {CL_EVENT_REFERENCE_COUNT, event->ReferenceCount()}});
}

void GetEventProfilingInfo(Request& request) {
  const auto event = request.Object<Event>(Param::kEvent);
  const cl_uint last = request.state.platform->version >= 20 ? CL_PROFILING_COMMAND_COMPLETE : CL_PROFILING_COMMAND_END;
  if (request.query() < CL_PROFILING_COMMAND_QUEUED || request.query() > last) return request.ReplyFrom({});
  Require(event->profiled, CL_PROFILING_INFO_NOT_AVAILABLE, "{} is not of a queue with CL_QUEUE_PROFILING_ENABLE",
          *event);
  Require(request.state.scheduler->Poll(request, event->command) == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
          "the command of {} is not complete", *event);
  const auto& times = event->command->times;
  request.Reply(
      Answer::Number(times[std::min<size_t>(request.query() - CL_PROFILING_COMMAND_QUEUED, times.size() - 1)]));
}

}  // namespace

Event::~Event() {
  if (command) command->event = nullptr;
}

std::vector<CommandPtr> CommandsOf(const std::vector<std::shared_ptr<Event>>& events, const Context& context) {
  std::vector<CommandPtr> commands;
  commands.reserve(events.size() + 1);
  for (const auto& event : events) {
    Require(event->context.get() == &context, CL_INVALID_CONTEXT, "{} is not of {}", *event, context);
    commands.push_back(event->command);
  }
  return commands;
}

bool WaitAndCheck(Request& request, const std::vector<CommandPtr>& commands) {
  request.state.scheduler->Wait(request, commands);
  const auto failed = std::ranges::find_if(commands, [](const CommandPtr& command) { return command->status < 0; });
  if (failed == commands.end()) return true;
  const bool is_own = (*failed)->site.number == request.site.number;
  request.Fail(is_own ? (*failed)->status : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
               Format("the event of {} has the status {}", (*failed)->site, StatusName((*failed)->status)));
  return false;
}

Handlers EventHandlers() {
  return {{Function::kWaitForEvents, WaitForEvents},
          {Function::kCreateUserEvent, CreateUserEvent},
          {Function::kSetUserEventStatus, SetUserEventStatus},
          {Function::kSetEventCallback, SetEventCallback},
          {Function::kGetEventInfo, GetEventInfo},
          {Function::kGetEventProfilingInfo, GetEventProfilingInfo}};
}

}  // namespace cltape::sim
