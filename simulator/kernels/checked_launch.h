// Runs a launch on the engine, and holds the bytes that it has touched against the other commands.
#pragma once

#include "simulator/hazards/kernel_effects.h"
#include "simulator/objects/kernel.h"

namespace cltape::sim {

// `reaches_host` is for a device on which each address of the process is valid. Throws a Refusal if the kernel does not
// run to its end.
void RunChecked(const Execution& run, const KernelCode& code, const Launch& launch,
                const std::vector<KernelMemory>& memory, bool reaches_host, Reach reach);

}  // namespace cltape::sim
