#include "cli/launcher/hidden_drivers.h"

#include <array>
#include <cstdlib>

#include "backends/real/kernel_drivers.h"
#include "base/text/text.h"

namespace cltape::cli {
namespace {

constexpr std::array kDriverVariables = {"CLTAPE_VENDORS", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                         "OCL_ICD_PLATFORM_SORT"};

// That variable holds "the launcher's value|the earlier value".
std::string KeeperOf(const char* name) { return Format("CLTAPE_SAVED_{}", name); }

std::string ValueOrEmpty(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

}  // namespace

std::vector<Settings::Variable> HideDrivers(const std::filesystem::path& library_folder) {
  const std::array<std::string, kDriverVariables.size()> values = {InstalledVendors(), library_folder / "", "", "none"};
  std::vector<Settings::Variable> changes;
  for (size_t i = 0; i < values.size(); ++i) {
    const char* name = kDriverVariables[i];
    changes.push_back({name, values[i]});
    changes.push_back({KeeperOf(name), values[i] + '|' + ValueOrEmpty(name)});
  }
  return changes;
}

void RestoreHiddenDrivers() {
  for (const char* name : kDriverVariables) {
    const std::string kept = ValueOrEmpty(KeeperOf(name));
    const std::string present = ValueOrEmpty(name) + '|';
    unsetenv(KeeperOf(name).c_str());
    if (!kept.starts_with(present)) continue;
    kept == present ? unsetenv(name) : setenv(name, kept.substr(present.size()).c_str(), 1);
  }
}

}  // namespace cltape::cli
