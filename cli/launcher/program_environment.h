// The environment that makes an unchanged program load the drop-in library.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/os/temporary_folder.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

class ProgramEnvironment {
 public:
  // Finds the drop-in from where this executable is. Throws FileError.
  ProgramEnvironment();

  // What to change in this process's environment. A variable with an empty value is to be removed.
  std::vector<Variable> Changes(const Settings& settings) const;

 private:
  std::filesystem::path library_folder_;
  std::optional<TemporaryFolder> alias_;
};

// For a command that runs under a launcher: shows it the real drivers again, which that launcher may have hidden. What
// a script between the two has set stays.
void RestoreHiddenDrivers();

}  // namespace cltape::cli
