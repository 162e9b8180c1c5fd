// The kernels of a launch, with their arguments as they are set and as they are declared.
#pragma once

#include <vector>

#include "model/program/declarations.h"
#include "model/state/model.h"

namespace cltape {

// The pointers are valid until the model follows another call.
struct LaunchedKernel {
  struct Argument {
    uint32_t index = 0;
    const DeclaredParameter* declared = nullptr;  // Null if the trace doesn't show it.
    const KernelArgument* setting = nullptr;      // Null if the program has not set it.

    // Null unless it is a memory object, or points into one.
    Memory* memory() const;
  };

  const KernelObject* kernel = nullptr;
  std::vector<Argument> arguments;
};

// One for a launch, and for its addition to a command buffer; all of a command buffer that is enqueued; otherwise none.
// The step is one of FollowRecords().
std::vector<LaunchedKernel> KernelsOf(const CallRecord& call, const Step& step);

}  // namespace cltape
