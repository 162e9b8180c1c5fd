#include "backends/layers/fault_effects.h"

#include <algorithm>

#include "cltape/callback.h"
#include "cltape/own_calls.h"
#include "model/device/answer.h"
#include "model/effects/rules.h"

namespace cltape::faults {
namespace {

// The failures that we have faked. The backend never saw them, so they are kept on the model's objects.
struct FailedProgram {
  bool failed = false;
  std::string log;
};
struct FailedAllocation {
  cl_int error = CL_SUCCESS;
};
struct FailedEvent {
  cl_int error = CL_SUCCESS;
  cl_command_type type = 0;  // The failed command's type, since the event may be that of a marker in its place.
};
// A queue's failed commands, until a wait or a poll reports them. Commands that follow them fail too.
struct UntoldFailures {
  cl_int error = CL_SUCCESS;
  std::vector<CommandPtr> commands;
};

// Builds.

void FailBuild(Request& request, const Fault& fault) {
  const FailedProgram failure = {true, fault.log.empty() ? "error: cltape made this build fail" : fault.log};
  Call& call = request.call;
  const Callback callback(call);
  void* program = nullptr;
  if (call.function() == Function::kLinkProgram) {
    // A failed link still returns a program, which holds the log. Let the backend make one.
    Call link = call;
    link.Set(Role::kCallback, nullptr);
    link.Set(Role::kUserData, nullptr);
    request.Unlocked([&] { Invoke(request.next, link); });
    if (link.result() == nullptr) return call.Fail(link.status());
    program = link.result();
    call.Return(program, fault.error);
    request.afterwards = [&step = request.step, failure] { step.created.at(0)->Part<FailedProgram>() = failure; };
  } else {
    call.Fail(fault.error);
    const ObjectPtr& object = request.step.Named(request.record, Param::kProgram);
    if (!object) return;
    request.objects.Add(object);  // The model only learns an unknown handle from a call that succeeds.
    object->Part<FailedProgram>() = failure;
    program = object->handle;
  }
  if (!callback) return;
  request.afterwards = [&request, mark = std::move(request.afterwards), callback, program] {
    if (mark) mark();
    request.Unlocked([&] { callback({.handle = program}); });
  };
}

void AnswerQuery(const Request& request, const Answer& answer) {
  answer.WriteTo(request.call, request.record.AnswerInfo());
}

void UseFailedProgram(const Request& request, FailedProgram& program) {
  const FunctionInfo& info = request.call.info();
  const uint64_t query = info.id == Function::kGetProgramBuildInfo ? request.call.Get(Role::kQuery) : 0;
  if (query == CL_PROGRAM_BUILD_LOG) return AnswerQuery(request, Answer::Text(program.log));
  if (query == CL_PROGRAM_BUILD_STATUS) {
    return AnswerQuery(request, Answer::Number(static_cast<uint64_t>(CL_BUILD_ERROR)));
  }
  if (info.category == Category::kCreate) return request.call.Fail(CL_INVALID_PROGRAM_EXECUTABLE);
  if (info.category == Category::kBuild) program.failed = false;
  request.Pass();
}

// Commands.

// Unmaps, frees and releases always run: otherwise the program could not give back its mappings and memory.
bool MustReachBackend(const FunctionInfo& info) {
  const EffectKind kind = RuleOf(info.id).kind;
  return kind == EffectKind::kUnmap || kind == EffectKind::kFree || kind == EffectKind::kRelease;
}

// A marker with an empty wait list waits for the whole queue. In an out-of-order queue that can deadlock, on a user
// event which the program sets only after this command. So give it a wait list of one complete event.
cl_int EnqueueUnorderedMarker(Backend& next, cl_command_queue queue, cl_event* event) {
  cl_context context = nullptr;
  cl_int status = next.GetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  cl_event complete = status == CL_SUCCESS ? next.CreateUserEvent(context, &status) : nullptr;
  if (complete == nullptr) return status;
  next.SetUserEventStatus(complete, CL_COMPLETE);
  status = next.EnqueueMarkerWithWaitList(queue, 1, &complete, event);
  next.ReleaseEvent(complete);
  return status;
}

// No portable call makes a driver fail a command, so enqueue a marker instead, with the same wait list and event.
cl_int EnqueueStandIn(Backend& next, const Call& call, cl_command_queue queue, bool out_of_order) {
  const OwnCalls own;
  const auto count = call.Get<cl_uint>(Param::kNumEvents);
  const auto* waits = call.Get<const cl_event*>(Param::kEventList);
  const bool blocks = call.Has(Role::kBlocking) && call.Get(Role::kBlocking) != 0;
  cl_event awaited = nullptr;
  cl_event* event = blocks ? &awaited : call.Get<cl_event*>(Role::kNewEvent);
  if (event == nullptr && count == 0) return CL_SUCCESS;
  cl_int status = out_of_order && count == 0 ? EnqueueUnorderedMarker(next, queue, event)
                                             : next.EnqueueMarkerWithWaitList(queue, count, waits, event);
  if (status == CL_INVALID_OPERATION) {  // OpenCL 1.1 has only these.
    status = count > 0 ? next.EnqueueWaitForEvents(queue, count, waits) : CL_SUCCESS;
    if (status == CL_SUCCESS && event != nullptr) status = next.EnqueueMarker(queue, event);
  }
  if (status == CL_SUCCESS && blocks) {
    next.WaitForEvents(1, &awaited);
    next.ReleaseEvent(awaited);
  }
  return status;
}

void FailCommand(Request& request, cl_int error) {
  Call& call = request.call;
  const bool blocks = IsBlocking(request.record);
  // Markers, barriers and semaphores always run, since later commands rely on them for their order, even after the
  // failure.
  if (MustReachBackend(call.info()) || OnlyOrders(call.function()) || call.Has(Param::kSemaObjects) ||
      (RuleOf(call.function()).kind == EffectKind::kMap && !blocks)) {
    request.Pass();
  } else {
    const QueueObject* queue = As<QueueObject>(request.step.queue);
    const bool out_of_order = queue != nullptr && queue->out_of_order();
    auto* handle = static_cast<cl_command_queue>(request.step.queue ? request.step.queue->handle : nullptr);
    request.Unlocked([&] { call.Return(nullptr, EnqueueStandIn(request.next, call, handle, out_of_order)); });
  }
  if (call.status() != CL_SUCCESS || !request.step.queue) return;
  if (blocks) {
    request.step.queue->Part<UntoldFailures>() = {};
    return call.Fail(error);
  }
  request.afterwards = [&step = request.step, error, type = RuleOf(call.function()).command] {
    for (const ObjectPtr& event : step.created) event->Part<FailedEvent>() = {error, type};
    auto& untold = step.queue->Part<UntoldFailures>();
    if (untold.commands.empty()) untold.error = error;
    untold.commands.push_back(step.command);
  };
}

// The error with which an event ends because of a fault; CL_SUCCESS if there is none.
cl_int EventError(const Request& request, const ObjectPtr& object) {
  const EventObject* event = As<EventObject>(object);
  if (event == nullptr) return CL_SUCCESS;
  if (const auto* failure = event->FindPart<FailedEvent>()) return failure->error;
  return event->parent && event->command && !event->command->complete() ? request.lost : CL_SUCCESS;
}

// The error that a command or a wait gets because an event in its wait list, or an earlier command, has failed.
cl_int InheritedError(const Request& request) {
  const Step& step = request.step;
  for (const Use& use : step.uses) {
    if (EventError(request, use.object) != CL_SUCCESS) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  const auto* untold = step.queue ? step.queue->FindPart<UntoldFailures>() : nullptr;
  const bool follows =
      untold != nullptr && std::any_of(untold->commands.rbegin(), untold->commands.rend(),
                                       [&](const CommandPtr& failed) { return step.Follows(*failed); });
  return follows ? untold->error : CL_SUCCESS;
}

// The program has seen this event's error, so later commands in its queue succeed again.
void Tell(const ObjectPtr& object) {
  const EventObject* event = As<EventObject>(object);
  auto* untold = event != nullptr && event->parent ? event->parent->FindPart<UntoldFailures>() : nullptr;
  if (untold != nullptr && std::ranges::count(untold->commands, event->command) > 0) *untold = {};
}

void FailWait(const Request& request, cl_int error) {
  request.Pass();
  if (request.call.status() != CL_SUCCESS) return;
  for (const Use& use : request.step.uses) Tell(use.object);
  if (request.step.queue) request.step.queue->Part<UntoldFailures>() = {};
  request.call.Fail(error);
}

void UseFailedEvent(const Request& request, const ObjectPtr& event, cl_int error) {
  Call& call = request.call;
  if (call.function() == Function::kGetEventProfilingInfo) return call.Fail(CL_PROFILING_INFO_NOT_AVAILABLE);
  if (const Callback callback(call); callback) {
    return request.Unlocked([&] {
      InvokeIntercepted(request.next, call, [callback, error](Notification note) {
        if (note.status == CL_COMPLETE) note.status = error;
        callback(note);
      });
    });
  }
  request.Pass();
  if (call.function() != Function::kGetEventInfo || call.status() != CL_SUCCESS || call.Get(Role::kAnswer) == 0) return;
  auto& failure = event->Part<FailedEvent>();
  failure.error = error;  // Keep a lost device's error, which EventError() gives only while pending.
  if (call.Get(Role::kQuery) == CL_EVENT_COMMAND_TYPE && failure.type != 0) {
    AnswerQuery(request, Answer::Number(failure.type));
  } else if (IsStatusPoll(request.record) && *call.Get<cl_int*>(Role::kAnswer) == CL_COMPLETE) {
    AnswerQuery(request, Answer::Number(static_cast<uint64_t>(error)));
    Tell(event);
  }
}

// Memory and devices.

cl_int AllocationError(const Step& step) {
  for (const Use& use : step.uses) {
    Memory* memory = As<Memory>(use.object);
    if (const auto* failure = memory != nullptr ? memory->root().FindPart<FailedAllocation>() : nullptr) {
      return failure->error;
    }
  }
  return CL_SUCCESS;
}

// Answers a call as a lost device would. False for the calls that still work, such as queries and releases.
bool AnswerForLostDevice(const Request& request) {
  const FunctionInfo& info = request.call.info();
  if (info.id == Function::kGetDeviceInfo && request.call.Get(Role::kQuery) == CL_DEVICE_AVAILABLE) {
    AnswerQuery(request, Answer::Number(CL_FALSE));
  } else if (info.id == Function::kFinish) {
    FailWait(request, request.lost);
  } else if (info.id == Function::kFlush || info.category == Category::kCreate || info.category == Category::kBuild ||
             (info.category == Category::kCommand && !MustReachBackend(info))) {
    request.call.Fail(info.result_kind == ObjectKind::kContext ? CL_DEVICE_NOT_AVAILABLE : request.lost);
  } else {
    return false;
  }
  return true;
}

}  // namespace

void Strike(Request& request, const Fault& fault) {
  const Category category = request.call.info().category;
  if (fault.kind == FaultKind::kLater && request.lost == CL_SUCCESS) return FailCommand(request, fault.error);
  if (fault.kind == FaultKind::kFirstUse) {
    request.afterwards = [&step = request.step, error = fault.error] {
      for (const ObjectPtr& memory : step.created) As<Memory>(memory)->root().Part<FailedAllocation>() = {error};
    };
    return Continue(request);
  }
  if (category == Category::kBuild && IsBuildFailure(fault.error)) return FailBuild(request, fault);
  if (category == Category::kWait && IsBlocking(request.record)) return FailWait(request, fault.error);
  request.call.Fail(fault.error);
}

void Continue(Request& request) {
  if (request.lost != CL_SUCCESS && AnswerForLostDevice(request)) return;
  const Category category = request.call.info().category;
  if (category == Category::kCommand) {
    if (const cl_int error = AllocationError(request.step)) return request.call.Fail(error);
    if (const cl_int error = InheritedError(request)) return FailCommand(request, error);
  } else if (IsBlocking(request.record)) {
    if (const cl_int error = InheritedError(request)) return FailWait(request, error);
  } else if (const ObjectPtr& event = request.step.Named(request.record, Param::kEvent)) {
    if (const cl_int error = EventError(request, event)) return UseFailedEvent(request, event, error);
  } else if (const ObjectPtr& program = request.step.Named(request.record, Param::kProgram)) {
    auto* failure = program->FindPart<FailedProgram>();
    if (failure != nullptr && failure->failed) return UseFailedProgram(request, *failure);
  }
  request.Pass();
}

}  // namespace cltape::faults
