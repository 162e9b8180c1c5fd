#include "cltape/raii/event.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape {
namespace {

internal::Reference NewUserEvent(const Context& context) {
  cl_int status = CL_SUCCESS;
  cl_event event = context.api().CreateUserEvent(context.handle(), &status);
  return internal::Created(context.api(), Function::kCreateUserEvent, event, status);
}

std::string FirstFailure(const WaitList& events) {
  try {
    for (size_t i = 0; i < events.size(); ++i) {
      const cl_int status = events[i].Info<CL_EVENT_COMMAND_EXECUTION_STATUS>();
      if (status >= 0) continue;
      return Format("; event {} of the list ({}) ended with {}", i,
                    EnumName(EnumGroup::kCommandType, events[i].Info<CL_EVENT_COMMAND_TYPE>()), StatusName(status));
    }
  } catch (const CallError&) {
    return {};  // The wait's own error matters more.
  }
  return {};
}

}  // namespace

void Event::Wait() const { WaitForEvents({*this}); }

UserEvent::UserEvent(const Context& context) : Event(NewUserEvent(context)) {}

void UserEvent::SetStatus(cl_int status) const {
  ThrowIfFailed(Function::kSetUserEventStatus, api().SetUserEventStatus(handle(), status));
}

void WaitForEvents(const WaitList& events) {
  if (events.empty()) return;
  ICL12& api = events.front().api();
  const internal::Enqueuing list(api, Function::kWaitForEvents, events);
  const cl_int status = api.WaitForEvents(list.count(), list.waits());
  if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    throw CallError(Function::kWaitForEvents, status, FirstFailure(events));
  }
  ThrowIfFailed(Function::kWaitForEvents, status);
}

}  // namespace cltape
