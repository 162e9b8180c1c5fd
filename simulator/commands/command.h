// An enqueued command, or a user event, and the work that it is to do.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "base/bytes/range_index.h"
#include "base/os/memory/page_watch.h"
#include "simulator/objects/memory/memory.h"
#include "simulator/schedule/order.h"

namespace cltape::sim {

struct Command;
struct Event;
struct Queue;
using CommandPtr = std::shared_ptr<Command>;

// Memory of the program that a command reads or writes.
struct HostUse {
  char* base = nullptr;
  Region region;
  bool writes = false;
  ObjectName object = {};  // At the other end.
  bool in_place = false;   // It is SVM or a host_ptr, which other mappings may share.
  bool exclusive = true;   // Until the command is known to be over, the host has no other right to it.
  bool staged = false;     // It is in pages of the simulator's own, which hold nothing else.
  Mapping* unmaps = nullptr;
  bool taken_early = false;  // The real driver takes this source once no user event holds the command back.

  Range span() const { return AddressRange(base + region.offset, region.span().size); }
  PageWatch::Lift Lift() const { return {base + region.offset, region.span().size}; }
};

// A command while it runs.
struct Execution {
  State& state;
  const CommandPtr& command;
  bool awaited = false;  // The program learns of its end before it can make another call.
};

struct Work {
  std::vector<MemoryPtr> memory = {};
  std::vector<HostUse> host = {};
  std::function<void(Execution&)> run = {};  // It may throw a Refusal, whose status the command then ends with.
  uint64_t amount = 0;                       // Bytes or work-items, for the virtual clock.
  bool observed = false;                     // The program can see its effect without a wait, so a flush must run it.
  cl_command_type type = CL_COMMAND_MARKER;  // Enqueue() sets it.
};

struct EventListener {
  std::shared_ptr<Event> event;
  cl_int trigger = CL_COMPLETE;
  Callback callback;
};

struct Command {
  bool ended() const { return status <= CL_COMPLETE; }
  bool is_user_event() const { return work.type == CL_COMMAND_USER; }

  // It is an unset user event, or can't run before one is set.
  bool gated() const { return gates != 0; }

  CallSite site;
  uint64_t serial = 0;
  cl_int status = CL_QUEUED;
  Order order;
  Work work;  // Only its type stays once it has ended.

  // Until it has ended.
  std::shared_ptr<Queue> queue;
  std::vector<CommandPtr> before;  // Its wait list, and then what its queue puts before it.
  size_t wait_list_size = 0;
  size_t gates = 0;                 // Those of `before` that are gated.
  std::vector<Command*> held_back;  // Those that count it among their gates.
  std::vector<EventListener> listeners;
  bool doomed = false;  // Its wait list has an error.
  uint32_t polls = 0;

  // A blocking write of OpenCL 1.x. Its call returns once it has its source, and it may still be on its way then.
  bool outlasts_call = false;

  bool remembered = false;             // An access history holds it.
  const Event* event = nullptr;        // Of a user event, while that lives.
  std::array<uint64_t, 4> times = {};  // Queued, submitted, started and ended.
};

}  // namespace cltape::sim
