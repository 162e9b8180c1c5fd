// The first step: compiles and links a program's units, and tells what it has.
#pragma once

#include "engine/protocol/messages.h"

namespace cltape::engine {

BuildReply Build(const BuildRequest& request);

}  // namespace cltape::engine
