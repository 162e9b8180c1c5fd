// What all clEnqueue* calls have in common.
#pragma once

#include "simulator/objects/queue.h"

namespace cltape::sim {

// Checks the call's wait list, finds room for the work's memory, and puts it on the queue; then hands out the event,
// and waits if the call is blocking. False if that wait failed the call.
bool Enqueue(Request& request, const QueuePtr& queue, Work work);

// Its steps, for a call that makes several commands, or has more to wait for than its list.
std::vector<CommandPtr> WaitListOf(const Request& request, const Queue& queue);
CommandPtr AddCommand(const Request& request, const QueuePtr& queue, Work work, std::vector<CommandPtr> waits);
void GiveEvent(const Request& request, const QueuePtr& queue, const CommandPtr& command);

}  // namespace cltape::sim
