// What the simulator does not have: pipes, queues on the device, sharing with GL and EGL, and the rarer extensions.
#include "simulator/calls/handlers.h"
#include "simulator/objects/queue.h"

namespace cltape::sim {
namespace {

void CreatePipe(Request& request) {
  request.Object<Context>(Param::kContext);
  NotSimulated("pipes");
}

void GetPipeInfo(Request& request) {
  Refuse(CL_INVALID_MEM_OBJECT, "{} is no pipe", *request.Object<Memory>(Param::kPipe));
}

void SetDefaultDeviceQueue(Request& request) {
  request.Object<Context>(Param::kContext);
  request.Object<Device>(Param::kDevice);
  NotSimulated("queues on the device");
}

}  // namespace

void RefuseExtension(Request& request) {
  const FunctionInfo& info = request.call.info();
  NotSimulated(info.fetched ? Format("{} of {}", info.name, info.extension_name) : "sharing with OpenGL and EGL");
}

Handlers UnsimulatedHandlers() {
  return {{Function::kCreatePipe, CreatePipe},
          {Function::kGetPipeInfo, GetPipeInfo},
          {Function::kSetDefaultDeviceCommandQueue, SetDefaultDeviceQueue}};
}

}  // namespace cltape::sim
