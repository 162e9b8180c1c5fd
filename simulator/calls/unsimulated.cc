// What the simulator does not have: pipes, queues on the device, and sharing with GL and EGL.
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

void RefuseSharing(Request& /*request*/) { NotSimulated("sharing with OpenGL and EGL"); }

Handlers UnsimulatedHandlers() {
  return {{Function::kCreatePipe, CreatePipe},
          {Function::kGetPipeInfo, GetPipeInfo},
          {Function::kSetDefaultDeviceCommandQueue, SetDefaultDeviceQueue}};
}

}  // namespace cltape::sim
