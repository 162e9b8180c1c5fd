// The drivers that run the simulator's OpenCL C. `driver` is as for RealBackend: the user's --driver, or empty.
// Each throws Error, which says what to install.
#pragma once

#include <memory>
#include <string>

#include "cltape/interfaces.h"

namespace cltape {

// A backend that has PoCL's platform.
std::unique_ptr<Backend> OpenPocl(const std::string& driver);

// A backend that has Oclgrind's platform.
std::unique_ptr<Backend> OpenOclgrind(const std::string& driver);

}  // namespace cltape
