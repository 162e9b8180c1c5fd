// The stub's state. The Model tracks the objects, and most of the structs here are attached to those.
#pragma once

#include <string>
#include <vector>

#include "backends/stub/stub_device.h"
#include "cltape/callback.h"
#include "language/kernel_signatures.h"
#include "model/state/model.h"

namespace cltape::stub {

struct Platform {
  void* handle = nullptr;
  void* device = nullptr;
};

// A call on its way through the stub. The model has not applied it yet.
struct Request {
  Call& call;
  const CallRecord& record;
  const Step& step;
  const Platform& platform;

  // The object of the first parameter. For a null handle it is an empty object, so that the call can still succeed.
  const ObjectPtr& subject;
};

// The stub's clock, in nanoseconds. It follows the calls, so that every run sees the same times.
constexpr uint64_t TimeOf(uint64_t call_number) { return call_number * 1000; }

struct Creation {
  CallRecord call;  // Of an event, only the function.
};

struct DeviceState {
  uint64_t compute_units = kComputeUnits;
};

struct ContextState {
  void* default_queue = nullptr;
};

struct ProgramState {
  std::string code;     // Source; of a program that was linked or loaded, the source behind it.
  std::string headers;  // The text of those that its last build included.
  std::vector<KernelSignature> kernels;
  std::string options;
  cl_build_status status = CL_BUILD_NONE;
  cl_program_binary_type binary_type = CL_PROGRAM_BINARY_TYPE_NONE;
};

struct EventState {
  struct Waiter {
    Callback callback;
    cl_int status;
  };
  cl_int status = CL_COMPLETE;
  std::vector<Waiter> waiters;  // Only a user event has any.
};

struct Destructors {
  std::vector<Callback> callbacks;
};

}  // namespace cltape::stub
