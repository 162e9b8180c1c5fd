// What a kernel that is not checked does to memory. What it wrote is found by comparing bytes before and after, and a
// write outside an argument shows in the bytes around it. What it read is not known.
#pragma once

#include <string>
#include <vector>

#include "simulator/commands/command.h"

namespace cltape::sim {

struct KernelMemory {
  MemoryPtr memory;
  int argument = -1;  // Negative for SVM that the kernel reaches through a pointer.
  bool read_only = false;
  uint64_t start = 0;         // Of a pointer into SVM.
  uint64_t element_size = 1;  // Where its type tells.
};

// How reports name a kernel.
using KernelLabel = std::function<std::string()>;

// Calls `run`, with the checks before and after it. What `run` throws is a hazard
// and fails the command, but for a Refusal.
void RunKernel(const Execution& execution, const KernelLabel& kernel, const std::vector<KernelMemory>& memory,
               const std::function<void()>& run);

}  // namespace cltape::sim
