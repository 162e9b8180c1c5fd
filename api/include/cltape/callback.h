// One type for all kinds of OpenCL callback, so that a layer can run or intercept any of them.
//
//   Callback callback(call);
//   InvokeIntercepted(next(), call, [callback](const Notification& note) { ...; callback(note); });
#pragma once

#include <functional>

#include "cltape/call.h"

namespace cltape {

// The arguments of a callback, but for user_data. Each kind uses some of them.
struct Notification {
  void* handle = nullptr;
  cl_int status = CL_SUCCESS;
  const char* error_text = nullptr;
  const void* private_info = nullptr;
  size_t private_size = 0;
  cl_uint num_pointers = 0;
  void** pointers = nullptr;
};

// The pfn_notify and user_data of a call. Converts to false if the call has no callback.
class Callback {
 public:
  explicit Callback(const Call& call);
  explicit operator bool() const { return target_ != nullptr; }
  void operator()(const Notification& note) const;

 private:
  Function function_;
  void* target_ = nullptr;
  void* user_data_ = nullptr;
};

// Whether the error says that a build, a compile or a link has failed and left a log. Its callback may still be called.
bool IsBuildFailure(cl_int error);

// A context's error callback can be called many times; every other is called once.
bool CallbackRepeats(Function function);

// Passes on a call that has a callback, but with `receiver` in place of the program's callback.
void InvokeIntercepted(Backend& backend, Call& call, std::function<void(const Notification&)> receiver);

}  // namespace cltape
