// The second step: compiles one kernel of a program, with its checks, for the host.
#pragma once

#include "engine/protocol/messages.h"

namespace cltape::engine {

KernelReply CompileKernel(const KernelRequest& request);

}  // namespace cltape::engine
