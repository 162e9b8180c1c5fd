// cl_khr_command_buffer. A recorded command is checked as its enqueue would be, and keeps its work for later.
#pragma once

#include "simulator/objects/kernel.h"
#include "simulator/objects/queue.h"

namespace cltape::sim {

struct CommandBuffer;

// A launch, with a copy of its kernel that has the arguments of that moment.
struct MutableCommand : Object {
  static constexpr ObjectKind kKind = ObjectKind::kMutableCommand;

  std::weak_ptr<CommandBuffer> buffer;
  size_t position = 0;
  std::shared_ptr<Kernel> original;
  std::shared_ptr<Kernel> kernel;
  Properties properties;
  uint64_t updatable = 0;
  cl_uint dimensions = 0;
  std::array<std::vector<size_t>, 3> sizes;  // The offset, and the global and local sizes; each empty if it was null.
};

struct CommandBuffer : Object {
  static constexpr ObjectKind kKind = ObjectKind::kCommandBuffer;
  void Released(Request& request) override;

  struct Entry {
    CallSite site;
    Work work;
    std::vector<size_t> before;  // Positions of other entries.
  };

  uint64_t flags() const { return properties.Find(CL_COMMAND_BUFFER_FLAGS_KHR).value_or(0); }

  // The program has not seen its last run end.
  bool pending() const { return last_run && !last_run->order.place.known(); }

  QueuePtr queue;
  Properties properties;
  bool finalized = false;
  std::vector<Entry> entries;
  std::vector<size_t> since_barrier;  // The last barrier, and all after it.
  std::optional<size_t> barrier;
  std::vector<std::shared_ptr<MutableCommand>> handles;
  CommandPtr last_run;
};

// Checks a clCommandNDRangeKernelKHR.
std::shared_ptr<MutableCommand> RecordLaunch(const Request& request, const CommandBuffer& buffer);
Work WorkOf(const Request& request, const MutableCommand& launch, const Queue& queue);

}  // namespace cltape::sim
