#include "backends/real/kernel_drivers.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "backends/real/library_search.h"
#include "base/os/process.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/real_backend.h"

namespace cltape {
namespace {

constexpr const char* kSystemVendors = "/etc/OpenCL/vendors";

// Whether the library is there. Nothing of OpenCL is called, so that nothing is said about it.
bool CanOpenDriver(const char* name) {
  try {
    internal::OpenRealLibrary(name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The libraries that a place stands for: a folder of .icd files, one such file, or a library.
std::vector<std::string> DriversAt(const std::filesystem::path& place) {
  std::vector<std::filesystem::path> files;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(place, no_folder)) files.push_back(entry.path());
  if (no_folder && place.extension() != ".icd") return {place};
  if (no_folder) files.push_back(place.has_parent_path() ? place : kSystemVendors / place);
  std::ranges::sort(files);
  std::vector<std::string> drivers;
  for (const std::filesystem::path& file : files) {
    if (file.extension() == ".icd") std::getline(std::ifstream(file), drivers.emplace_back());
  }
  return drivers;
}

}  // namespace

std::string InstalledVendors() {
  const std::string usual = Format("{}:libpocl.so.2", GetVariable("OPENCL_VENDOR_PATH", kSystemVendors));
  return GetVariable("CLTAPE_VENDORS", GetVariable("OCL_ICD_FILENAMES") + ":" + GetVariable("OCL_ICD_VENDORS", usual));
}

// Not through the loader: that may be showing the simulator itself, and would start every other driver too.
std::unique_ptr<Backend> OpenPocl(const std::string& driver) {
  if (!driver.empty()) return std::make_unique<RealBackend>(driver);
  const std::string places = InstalledVendors();
  for (const std::string_view place : SplitAt(places, ':')) {
    for (const std::string& library : DriversAt(place)) {
      if (library.find("libpocl") == std::string::npos || !CanOpenDriver(library.c_str())) continue;
      auto backend = std::make_unique<RealBackend>(library);
      if (backend->HasPlatform()) return backend;
    }
  }
  throw Error(
      "PoCL is not installed (on Debian or Ubuntu: apt install pocl-opencl-icd), or CLTAPE_VENDORS or OCL_ICD_VENDORS "
      "hides it");
}

std::unique_ptr<Backend> OpenOclgrind(const std::string& driver) {
  if (!driver.empty()) return std::make_unique<RealBackend>(driver);
  // It is not registered with the loader, and distributions keep it out of the library path.
  for (const char* folder : {"", "/usr/lib/oclgrind/", "/usr/lib64/oclgrind/", "/usr/local/lib/"}) {
    const std::string path = Format("{}liboclgrind-rt-icd.so", folder);
    if (CanOpenDriver(path.c_str())) return std::make_unique<RealBackend>(path);
  }
  throw Error(
      "Oclgrind is not installed (on Debian or Ubuntu: apt install oclgrind); if it is, name its "
      "liboclgrind-rt-icd.so with --driver");
}

}  // namespace cltape
