// How validation ends a call: with the specification's error code, and the rule that was broken.
//
//   Require(size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
#pragma once

#include <string>

#include "base/text/text.h"
#include "cltape/opencl.h"

namespace cltape::sim {

// Thrown by a handler before it changes anything, and caught around it.
struct Refusal {
  enum class Kind : uint8_t {
    kInvalid,       // Wrong on any device. A message on standard error gives the rule, once.
    kDeviceLimit,   // Another device might accept it, so it is also a hazard. `rule` gives the limit and the fix.
    kNotSimulated,  // The program may be right. A message on standard error says so, once.
    kHarmless,      // Correct programs count on it to fail, so it is told only if the program fails too.
    kTold,          // It has a message of its own.
  };

  cl_int status = CL_INVALID_VALUE;
  std::string rule;  // In lower case, with no full stop at its end.
  Kind kind = Kind::kInvalid;
};

template <typename... Arguments>
[[noreturn]] void Refuse(cl_int status, fmt::format_string<const Arguments&...> rule, const Arguments&... arguments) {
  throw Refusal{status, Format(rule, arguments...)};
}

// The arguments are evaluated even if the condition holds: on a hot path, pass objects and not their labels.
template <typename... Arguments>
void Require(bool holds, cl_int status, fmt::format_string<const Arguments&...> rule, const Arguments&... arguments) {
  if (!holds) Refuse(status, rule, arguments...);
}

template <typename... Arguments>
void RequireWithinLimit(bool holds, cl_int status, fmt::format_string<const Arguments&...> rule,
                        const Arguments&... arguments) {
  if (!holds) throw Refusal{status, Format(rule, arguments...), Refusal::Kind::kDeviceLimit};
}

[[noreturn]] inline void NotSimulated(std::string what, cl_int status = CL_INVALID_OPERATION) {
  throw Refusal{status, std::move(what), Refusal::Kind::kNotSimulated};
}

}  // namespace cltape::sim
