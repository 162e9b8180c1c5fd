// Asks a driver about its preprocessor's macros, with a small build of the recorder's own.
#pragma once

#include <string>
#include <vector>

#include "cltape/interfaces.h"
#include "language/driver_answers.h"

namespace cltape {

struct Probed {
  cl_int status = CL_SUCCESS;
  std::vector<Truth> answers = {};  // One for each question, after a success.
};

// Builds for those of `devices` that the context has, or else for all of its own. A question on which they differ has
// no answer.
Probed ProbeDriver(Backend& driver, cl_context context, std::vector<cl_device_id> devices, const std::string& options,
                   const std::vector<std::string>& questions);

}  // namespace cltape
