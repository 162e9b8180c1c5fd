// One run of a kernel over the simulator's memory, as C++ kernels and the kernel driver get it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cltape/internal/sampling.h"

namespace cltape::sim {

using internal::SamplerSettings;

// With the members of a LaunchArgument that each kind uses.
enum class ArgumentKind : uint8_t {
  kValue,    // `bytes`.
  kLocal,    // `size` bytes for each work-group.
  kBuffer,   // `size` bytes at `data`, which is null for a null buffer.
  kSvm,      // The same, up to the end of the allocation. Pointers to SVM are valid in the kernel.
  kImage,    // `image` at `data`; its pitches are never 0.
  kSampler,  // `sampler`.
};

struct LaunchArgument {
  ArgumentKind kind = ArgumentKind::kValue;
  std::string bytes = {};
  char* data = nullptr;
  uint64_t size = 0;
  ImageLayout image = {};
  SamplerSettings sampler = {};
};

// Unused dimensions have offset 0 and size 1. The last work-group of a dimension may be smaller than `local`.
struct Launch {
  uint32_t dimensions = 1;
  Triple offset = {0, 0, 0};
  Triple global = {1, 1, 1};
  Triple local = {1, 1, 1};
  bool local_given = false;  // If not, the simulator chose it.
  std::vector<LaunchArgument> arguments;
};

// What a C++ kernel takes for one argument.
struct DefinedParameter {
  ArgumentKind kind = ArgumentKind::kValue;  // A kBuffer takes SVM too.
  uint64_t size = 0;                         // Of the value, or of one element.
  bool read_only = false;                    // A span of const, or an image that is only read.
};

struct KernelDefinition {
  std::vector<DefinedParameter> parameters;
  std::function<void(const Launch&)> run;  // What it throws becomes a hazard, and fails the command.
};

}  // namespace cltape::sim
