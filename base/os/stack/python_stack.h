// The Python functions that have led to this point, if the process has an interpreter (3.9 or later).
#pragma once

#include <string_view>
#include <vector>

#include "base/os/stack/frame.h"

namespace cltape {

using PythonStack = std::vector<Frame>;

// The innermost frames in a row whose files are `wanted`, up to `most`. The same two must be given each time. Equal
// stacks share one object, which lasts as long as the process. Null if there are none. The caller must hold no lock,
// since this may wait for the interpreter's.
const PythonStack* CapturePythonStack(bool (*wanted)(std::string_view file), size_t most);

// An address in the interpreter's code; null if there is none.
const void* PythonInterpreter();

}  // namespace cltape
