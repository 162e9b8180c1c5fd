#include "dropin/library/own_driver.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "api/call/icd.h"
#include "base/os/file.h"
#include "base/os/forks.h"
#include "base/os/process.h"
#include "base/os/shared_library.h"
#include "base/os/user_files.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "dropin/launch/settings.h"
#include "dropin/library/icd_entry.h"
#include "dropin/library/router.h"
#include "model/device/answer.h"

namespace cltape::dropin {
namespace {

struct ProgramsDriver {
  std::string path;
  std::vector<void*> beneath;
};

constinit GlobalMutex programs_driver_mutex;
constinit const ProgramsDriver* programs_driver = nullptr;  // Never destroyed.

void Note(ProgramsDriver driver) {
  const std::lock_guard lock(programs_driver_mutex);
  if (programs_driver == nullptr) {
    programs_driver = new ProgramsDriver(std::move(driver));
  } else if (std::error_code missing; !driver.path.empty() && !programs_driver->path.empty() &&
                                      !std::filesystem::equivalent(driver.path, programs_driver->path, missing)) {
    Warn(Format("warning: the program opens {} too, but all its calls go to {}", driver.path, programs_driver->path));
  }
}

// A loader may be given its drivers by their paths too, and then takes the layer or the installable driver.
bool IsLoaderAt(const void* code) {
  const std::string path = ModuleAt(code).path;
  const std::string bytes = ReadWholeFile(path.empty() ? ExecutablePath().string() : path);
  return bytes.find("OCL_ICD_VENDORS") != std::string::npos &&
         bytes.find("clIcdGetPlatformIDsKHR") != std::string::npos;
}

// Some builds of a vendor's graphics library have none. To open it here would start a driver.
bool HasOpenCl(const std::filesystem::path& library) {
  return std::filesystem::exists(library) && ReadWholeFile(library).find("clGet") != std::string::npos;
}

}  // namespace

// A loader that starts inside the drop-in's own call lies beneath it, and needs no layer.
void* const* LayerTable(void* const* beneath, cl_uint* entries) {
  if (CallingDriver(nullptr) != nullptr) return beneath;
  Note({.beneath = {beneath, beneath + *entries}});
  static const Dispatch kTable = FilledDispatch(LoaderEntry);
  *entries = std::min<cl_uint>(*entries, kTable.size());
  return kTable.data();
}

const char* LibraryInstead(const char* path, const void* caller) try {
  const char* own = LastingText(ModuleAt(reinterpret_cast<void*>(&LibraryInstead)).path);
  const std::filesystem::path file = path;
  std::error_code missing;
  const bool is_dropin = std::filesystem::equivalent(file, own, missing) || file.parent_path().filename() == "cltape";
  if (is_dropin || CallingDriver(caller) != nullptr) return nullptr;
  if (!file.filename().string().starts_with("libOpenCL") && IsLoaderAt(caller)) return nullptr;
  // Programs try a list of paths. With no need for a driver, the first will do.
  const Settings settings = Settings::FromEnvironment();
  const bool needs_driver =
      settings.backend == BackendKind::kReal && settings.replay.empty() && settings.driver.empty();
  if (needs_driver && !HasOpenCl(file)) return nullptr;
  if (needs_driver) Note({.path = std::filesystem::absolute(file)});
  AdoptStrayCalls(OwnEntry);  // It may call through the dispatch tables, as a loader does.
  return own;
} catch (const std::exception&) {
  return nullptr;
}

std::unique_ptr<RealBackend> OpenProgramsDriver() {
  std::unique_lock lock(programs_driver_mutex);
  const ProgramsDriver* driver = programs_driver;
  lock.unlock();
  if (driver == nullptr) return std::make_unique<RealBackend>();
  if (driver->path.empty()) return std::make_unique<RealBackend>(driver->beneath);
  auto backend = std::make_unique<RealBackend>(driver->path);
  backend->LeadDispatchTo(OwnEntry);
  return backend;
}

}  // namespace cltape::dropin
