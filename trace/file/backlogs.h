// The calls that a process had not numbered when it ended.
#pragma once

#include "base/os/file.h"
#include "trace/file/index.h"

namespace cltape::trace {

// Moves each stream's backlog to its tail, with ticks and numbers after all others. Throws Damage.
void NumberBacklogs(const File& file, ProcessIndex& process);

}  // namespace cltape::trace
