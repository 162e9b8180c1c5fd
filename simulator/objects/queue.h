// A command queue.
#pragma once

#include "simulator/commands/command.h"

namespace cltape::sim {

struct Queue : Object {
  static constexpr ObjectKind kKind = ObjectKind::kQueue;
  void Released(Request& request) override;

  bool out_of_order() const { return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0; }
  const DeviceProfile& profile() const { return device->profile; }

  // Takes a new command, and adds to its `before` what the queue puts there.
  void Append(const CommandPtr& command);

  ContextPtr context;
  DevicePtr device;
  cl_command_queue_properties flags = 0;
  Properties properties;

  std::vector<CommandPtr> last;  // Each command is one of these, or comes before one, or is known to have ended.
  CommandPtr barrier;
  size_t prune_at = 0;
  uint64_t flushed = 0;  // The serial number of the last command that a flush has reached.
};
using QueuePtr = std::shared_ptr<Queue>;

// The call's queue.
inline QueuePtr QueueOf(const Request& request) { return request.Object<Queue>(Param::kCommandQueue); }

}  // namespace cltape::sim
