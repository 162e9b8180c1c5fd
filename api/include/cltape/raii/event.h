// The event of a command, or one that the host sets.
//
//   const cltape::Event launched = queue.Launch(kernel, n);
//   cltape::WaitForEvents({queue.ReadAsync(a, left, {launched}), queue.ReadAsync(b, right, {launched})});
#pragma once

#include <utility>
#include <vector>

#include "cltape/raii/context.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

namespace internal {
class Enqueuing;
}

class Event : public Wrapper<ObjectKind::kEvent, EnumGroup::kEventInfo, EnumGroup::kProfilingInfo> {
 public:
  using Wrapper::Wrapper;

  // Throws CallError if the command failed.
  void Wait() const;

 protected:
  friend class internal::Enqueuing;
  explicit Event(internal::Reference reference) : Wrapper(std::move(reference)) {}
};

class UserEvent : public Event {
 public:
  UserEvent() = default;
  explicit UserEvent(const Context& context);

  // CL_COMPLETE, or a negative number, which fails the commands that wait for it.
  void SetStatus(cl_int status) const;
};

using WaitList = std::vector<Event>;

// One wait for all. An empty list is no error. If a command failed, the CallError says which, and how.
void WaitForEvents(const WaitList& events);

}  // namespace cltape
