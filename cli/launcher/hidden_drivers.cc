#include "cli/launcher/hidden_drivers.h"

#include <array>

#include "backends/real/kernel_drivers.h"
#include "base/text/text.h"

namespace cltape::cli {
namespace {

constexpr std::array kDriverVariables = {"CLTAPE_VENDORS", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                         "OCL_ICD_PLATFORM_SORT"};

// That variable holds "the launcher's value|the earlier value".
std::string KeeperOf(const char* name) { return Format("CLTAPE_SAVED_{}", name); }

}  // namespace

std::vector<Variable> HideDrivers(const std::filesystem::path& library_folder) {
  const std::array<std::string, kDriverVariables.size()> values = {InstalledVendors(), library_folder / "", "", "none"};
  std::vector<Variable> changes;
  for (size_t i = 0; i < values.size(); ++i) {
    const char* name = kDriverVariables[i];
    changes.push_back({name, values[i]});
    changes.push_back({KeeperOf(name), values[i] + '|' + GetVariable(name)});
  }
  return changes;
}

void RestoreHiddenDrivers() {
  for (const char* name : kDriverVariables) {
    const std::string kept = GetVariable(KeeperOf(name));
    const std::string present = GetVariable(name) + '|';
    SetVariable(KeeperOf(name), "");
    if (kept.starts_with(present)) SetVariable(name, kept.substr(present.size()));
  }
}

}  // namespace cltape::cli
