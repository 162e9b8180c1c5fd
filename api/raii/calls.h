// The steps that the RAII objects' OpenCL calls share.
#pragma once

#include <string_view>
#include <vector>

#include "cltape/raii/array.h"
#include "cltape/raii/call_error.h"
#include "cltape/raii/event.h"

namespace cltape::internal {

// Takes the result of a clCreate* call.
Reference Created(ICL12& api, Function function, void* handle, cl_int status, std::string_view detail = {});

// For a destructor, which can't throw.
void WarnIfFailed(Function function, cl_int status) noexcept;

// Throws Error, in place of a call.
[[noreturn]] void RefuseCall(Function function, std::string_view reason);

// Refuses a size of 0, which OpenCL's versions don't treat alike.
void RefuseIfEmpty(Function function, size_t size);

// One clEnqueue* call: its checks, its last three arguments, and its outcome.
class Enqueuing {
 public:
  Enqueuing(ICL12& api, Function function, const WaitList& after);

  cl_uint count() const { return static_cast<cl_uint>(waits_.size()); }
  const cl_event* waits() const { return waits_.empty() ? nullptr : waits_.data(); }
  cl_event* event(cl_bool blocking = CL_FALSE) { return blocking ? nullptr : &event_; }

  [[noreturn]] void Refuse(std::string_view reason) const { RefuseCall(function_, reason); }
  void CheckNotEmpty(const Elements& elements) const { RefuseIfEmpty(function_, elements.count); }
  void CheckFits(size_t size, const Elements& room) const;

  // These throw CallError. The event is empty if the backend gave none.
  Event Done(cl_int status) const;
  Event DoneWithHostMemory(cl_int status) const;

 private:
  ICL12& api_;
  Function function_;
  std::vector<cl_event> waits_;
  cl_event event_ = nullptr;
};

}  // namespace cltape::internal
