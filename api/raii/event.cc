#include "cltape/raii/event.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape {
namespace {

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

UserEvent::UserEvent(const Context& context)
    : Event(internal::Create(context.api(), Call(Function::kCreateUserEvent, context.handle()))) {}

void UserEvent::SetStatus(cl_int status) const {
  ThrowIfFailed(Function::kSetUserEventStatus, api().SetUserEventStatus(handle(), status));
}

void WaitForEvents(const WaitList& events) {
  if (events.empty()) return;
  const std::vector<cl_event> handles = internal::HandlesOf(events);
  const cl_int status = events.front().api().WaitForEvents(static_cast<cl_uint>(handles.size()), handles.data());
  if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    throw CallError(Function::kWaitForEvents, status, FirstFailure(events));
  }
  ThrowIfFailed(Function::kWaitForEvents, status);
}

}  // namespace cltape
