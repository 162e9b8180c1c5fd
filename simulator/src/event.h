// An event: the program's handle on a command.
#pragma once

#include "queue.h"

namespace cltape::sim {

struct Event : Object {
  static constexpr ObjectKind kKind = ObjectKind::kEvent;
  ~Event() override;

  ContextPtr context;
  QueuePtr queue;  // Null for a user event.
  CommandPtr command;
  bool profiled = false;
};

// Checks the call's wait list, finds room for the work's memory, and puts it on the queue; then hands out the event,
// and waits if the call is blocking. False if that wait failed the call.
bool Enqueue(Request& request, const QueuePtr& queue, Work work);

}  // namespace cltape::sim
