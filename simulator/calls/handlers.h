// Which code answers each function. Retains and releases have one handler for all kinds of object.
#pragma once

#include <vector>

#include "simulator/calls/request.h"

namespace cltape::sim {

struct Handler {
  Function function;
  void (*run)(Request&);
};
using Handlers = std::vector<Handler>;

// Each is defined in the file of its name.
Handlers PlatformHandlers();
Handlers DeviceHandlers();
Handlers ContextHandlers();
Handlers QueueHandlers();
Handlers EventHandlers();
Handlers MemoryHandlers();
Handlers BufferHandlers();
Handlers ImageHandlers();
Handlers SamplerHandlers();
Handlers TransferHandlers();
Handlers MappingHandlers();
Handlers SvmHandlers();
Handlers ProgramHandlers();
Handlers ProgramBuildHandlers();
Handlers KernelHandlers();
Handlers KernelArgumentHandlers();
Handlers LaunchHandlers();
Handlers UnifiedMemoryHandlers();
Handlers CommandBufferHandlers();
Handlers MutableCommandHandlers();
Handlers SemaphoreHandlers();
Handlers ImportHandlers();
Handlers UnsimulatedHandlers();

// For the functions that no list has, and that are like none that it has.
void RefuseExtension(Request& request);

void RunHandler(Request& request);

}  // namespace cltape::sim
