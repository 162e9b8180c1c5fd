// An event: the program's handle on a command.
#pragma once

#include "simulator/objects/queue.h"

namespace cltape::sim {

struct Event : Object {
  static constexpr ObjectKind kKind = ObjectKind::kEvent;
  ~Event() override;

  ContextPtr context;
  QueuePtr queue;  // Null for a user event.
  CommandPtr command;
  bool profiled = false;
};

// Refuses an event of another context.
std::vector<CommandPtr> CommandsOf(const std::vector<std::shared_ptr<Event>>& events, const Context& context);

// Waits, and fails the call if a command has failed. Returns whether none has.
bool WaitAndCheck(Request& request, const std::vector<CommandPtr>& commands);

}  // namespace cltape::sim
