// A command queue.
#pragma once

#include "simulator/commands/command.h"

namespace cltape::sim {

struct Queue : Object {
  static constexpr ObjectKind kKind = ObjectKind::kQueue;
  void Released(Request& request) override;

  bool out_of_order() const { return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0; }
  const DeviceProfile& profile() const { return device->profile; }

  // Adds to a new command's `before` the commands that it follows because of the queue's order or a barrier.
  void Append(const CommandPtr& command);

  ContextPtr context;
  DevicePtr device;
  cl_command_queue_properties flags = 0;
  Properties properties;

  std::vector<CommandPtr> last;  // Waiting for these waits for the whole queue.
  CommandPtr barrier;
  size_t prune_at = 0;
  uint64_t flushed = 0;  // The serial number of the last command that a flush has reached.
};
using QueuePtr = std::shared_ptr<Queue>;

// The call's queue.
inline QueuePtr QueueOf(const Request& request) {
  return request.recorded_queue ? request.recorded_queue : request.Object<Queue>(Param::kCommandQueue);
}

}  // namespace cltape::sim
