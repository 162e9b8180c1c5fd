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
Handlers UnsimulatedHandlers();

// For the functions that no list has: those that share objects with GL and EGL.
void RefuseSharing(Request& request);

}  // namespace cltape::sim
