// The drivers that run the simulator's OpenCL C. `driver` is as for RealBackend: the user's --driver, or empty.
// Each throws Error, which says what to install.
#pragma once

#include <memory>
#include <string>

#include "cltape/interfaces.h"

namespace cltape {

// Where the machine's drivers are: folders of .icd files, such files and libraries, separated by colons. It is
// CLTAPE_VENDORS if that is set, and otherwise what the loader's variables say.
std::string InstalledVendors();

// A backend that has PoCL's platform.
std::unique_ptr<Backend> OpenPocl(const std::string& driver);

// A backend that has Oclgrind's platform.
std::unique_ptr<Backend> OpenOclgrind(const std::string& driver);

}  // namespace cltape
