// What clEnqueueNativeKernel copies for its function.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cltape/call.h"

namespace cltape {

// How long an upload waits for the native kernels before it, which may fill its source or be waiting for the host.
inline constexpr std::chrono::seconds kNativePatience{1};

struct NativeArguments {
  void(CL_CALLBACK* function)(void*) = nullptr;
  std::string bytes;
  std::vector<size_t> places;  // Of the pointers to its memory objects, in `bytes`.
};

// None if the specification makes the arguments an error, or they can't be read.
std::optional<NativeArguments> NativeArgumentsOf(const Call& call);

}  // namespace cltape
