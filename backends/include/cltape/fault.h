// A failure to inject, and its form as text: FUNCTION[@NTH]=ERROR[:later|:first-use|:lost|:log=TEXT].
//
//   faults.Add(cltape::ParseFault("clCreateBuffer@3=CL_OUT_OF_RESOURCES"));
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/callback.h"
#include "cltape/function.h"
#include "cltape/opencl.h"

namespace cltape {

enum class FaultKind : uint8_t {
  kCall,        // The call returns the error.
  kLater,       // The command is accepted, and ends in the error.
  kFirstUse,    // The memory object is made, and each command that uses it returns the error.
  kLostDevice,  // The call returns the error, and so does all work from then on.
};

struct Fault {
  Function function = Function::kGetPlatformIDs;
  uint64_t nth = 0;  // Which of the function's calls, from 1; 0 for all.
  cl_int error = CL_OUT_OF_RESOURCES;
  FaultKind kind = FaultKind::kCall;
  std::string log = {};  // Of a failed build, compile or link.

  bool operator==(const Fault&) const = default;
};

// Throws Error for a fault that can't happen, such as a query that fails later.
void CheckFault(const Fault& fault);

// Names may do without their "cl" or "CL_", and an error may be a number. Throws Error.
Fault ParseFault(std::string_view text);
Function ParseFunction(std::string_view name);

std::string ToString(const Fault& fault);

// For a launcher: the message for a fault whose call never came.
std::string NeverStruck(const Fault& fault);

// The errors that the specification allows a function for valid arguments, with the most specific one first. clSVMAlloc
// has no error code, and returns null for any.
std::vector<cl_int> RuntimeErrors(Function function);

}  // namespace cltape
