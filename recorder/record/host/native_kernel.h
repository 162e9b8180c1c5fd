// Runs a native kernel's function between two steps of the recorder's own.
#pragma once

#include <functional>
#include <vector>

#include "cltape/call.h"

namespace cltape {

// It gets the addresses of the kernel's memory objects, in the order of the call's list, and must call `run` once.
using AroundNativeKernel = std::function<void(const std::vector<char*>& memory, const std::function<void()>& run)>;

// Passes on a clEnqueueNativeKernel. One whose arguments are invalid is passed on as it is.
void InvokeNativeKernel(Backend& backend, Call& call, AroundNativeKernel around);

}  // namespace cltape
