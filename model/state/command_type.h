#pragma once

#include "cltape/identifiers.h"
#include "cltape/opencl.h"

namespace cltape {

// The CL_EVENT_COMMAND_TYPE of an event that this function has made.
cl_command_type CommandTypeOf(Function function);

}  // namespace cltape
