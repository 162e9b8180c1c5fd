// The loader's variables, set so that a program with a loader of its own finds only cltape's driver.
#pragma once

#include <filesystem>
#include <vector>

#include "base/os/children.h"

namespace cltape::cli {

// The changes to a program's environment. They keep the earlier values too.
std::vector<Variable> HideDrivers(const std::filesystem::path& library_folder);

// Undoes that in this process, which a launched script may have started. What the script has set itself stays.
void RestoreHiddenDrivers();

}  // namespace cltape::cli
