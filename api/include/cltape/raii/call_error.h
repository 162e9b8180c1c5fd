// What the RAII objects throw when an OpenCL call fails. What they refuse before any call is a plain Error.
//
//   cltape::ThrowIfFailed(cltape::Function::kFlush, api.Flush(queue));  // clFlush failed: CL_OUT_OF_RESOURCES
#pragma once

#include <string_view>

#include "cltape/error.h"
#include "cltape/identifiers.h"
#include "cltape/opencl.h"

namespace cltape {

class CallError : public Error {
 public:
  // `detail` ends the message.
  CallError(Function function, cl_int status, std::string_view detail = {});

  Function function() const { return function_; }
  cl_int status() const { return status_; }

 private:
  Function function_;
  cl_int status_;
};

// A failed clBuildProgram. what() ends with the log.
class BuildError : public CallError {
 public:
  BuildError(cl_int status, std::string_view log);

  std::string_view log() const;

 private:
  size_t log_size_;
};

inline void ThrowIfFailed(Function function, cl_int status) {
  if (status != CL_SUCCESS) throw CallError(function, status);
}

}  // namespace cltape
