#include "cli/launcher/program_environment.h"

#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>

#include "backends/real/kernel_drivers.h"
#include "base/os/file.h"
#include "base/os/memory/zeroed_heap.h"
#include "base/os/shared_library.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibrary = "libOpenCL.so.1";
constexpr const char* kLayer = "libcltape-layer.so";
constexpr const char* kRedirect = "libcltape-redirect.so";

// The dynamic linker splits its lists at these characters or expands them, and has no way to escape one.
bool FitsLinkerLists(const fs::path& path) { return path.native().find_first_of(" :;$") == std::string::npos; }

// In a build with a sanitizer, the drop-in works only if the sanitizer's runtime is loaded before all else.
std::string SanitizerRuntime() {
  for (const char* name : {"__asan_init", "__tsan_init"}) {
    if (const void* symbol = FindNextSymbol(name)) return ModuleAt(symbol).path;
  }
  return "";
}

// Any other library that is given to the simulator may be a loader, which must still find the real drivers.
bool IsKernelDriver(const fs::path& driver) {
  const std::string name = driver.filename();
  return name.empty() || name.starts_with("libpocl") || name.starts_with("liboclgrind");
}

// Puts `first` before what a list in the environment has now.
Variable Prepended(const char* name, std::vector<std::string> first, const char* separator = ":") {
  first.push_back(GetVariable(name));
  std::erase(first, "");
  return {name, Join(first, separator)};
}

// For a loader that is linked into the program. The last layer is the one that the program calls. That of an outer
// launcher would lead to a second backend.
Variable WithLayer(const fs::path& layer) {
  constexpr const char* kName = "OPENCL_LAYERS";
  std::vector<std::string> layers;
  boost::split(layers, GetVariable(kName), boost::is_any_of(":"));
  std::erase_if(layers, [](const std::string& other) { return other.empty() || other.ends_with(kLayer); });
  layers.push_back(layer);
  return {kName, Join(layers, ":")};
}

// A replay does as its recording did. A user who is after a bug with unset memory can record without.
bool ZeroesHeap(const Settings& settings) {
  if (!settings.replay.empty()) return TraceReader(settings.replay).header().zeroed_heap;
  return !settings.record.empty() && GetVariable(kZeroHeapVariable) != "0";
}

// AddressSanitizer and jemalloc may be part of the program, and have an operator new of their own, so they do it
// themselves. Past 128 KiB the former takes fresh pages, which a fill would commit.
constexpr const char* kAsanZeroes = "malloc_fill_byte=0:max_malloc_fill_size=131072";
constexpr const char* kJemallocZeroes = "zero:true";

constexpr std::array kDriverVariables = {"CLTAPE_VENDORS", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                         "OCL_ICD_PLATFORM_SORT"};

// The variable that lets a nested command undo the change. It holds "the launcher's value|the earlier value".
std::string KeeperOf(const char* name) { return Format("CLTAPE_SAVED_{}", name); }

// Has a program with a loader of its own find only cltape's driver.
void HideDrivers(const fs::path& library_folder, std::vector<Variable>& changes) {
  const std::array<std::string, kDriverVariables.size()> values = {InstalledVendors(), library_folder / "", "", "none"};
  for (size_t i = 0; i < values.size(); ++i) {
    const char* name = kDriverVariables[i];
    changes.push_back({name, values[i]});
    changes.push_back({KeeperOf(name), values[i] + '|' + GetVariable(name)});
  }
}

}  // namespace

void RestoreHiddenDrivers() {
  for (const char* name : kDriverVariables) {
    const std::string kept = GetVariable(KeeperOf(name));
    const std::string present = GetVariable(name) + '|';
    SetVariable(KeeperOf(name), "");
    if (kept.starts_with(present)) SetVariable(name, kept.substr(present.size()));
  }
}

ProgramEnvironment::ProgramEnvironment()
    : library_folder_(ExecutablePath().parent_path().parent_path() / "lib" / "cltape") {
  for (const fs::path& library : {library_folder_ / kLibrary, library_folder_ / kHeapLibrary, library_folder_ / kLayer,
                                  library_folder_ / kRedirect}) {
    if (const int error = AccessError(library, FileAccess::kRead)) {
      throw FileError(Format("cannot read the library {}: {}; keep bin/cltape and lib/cltape/ together",
                             library.string(), ErrorText(error)));
    }
  }
  if (FitsLinkerLists(library_folder_)) return;
  alias_.emplace();
  if (!FitsLinkerLists(alias_->path())) alias_.emplace("/tmp");
  fs::create_directory_symlink(library_folder_, alias_->path() / "lib");
  library_folder_ = alias_->path() / "lib";
}

std::vector<Variable> ProgramEnvironment::Changes(const Settings& settings) const {
  std::vector<Variable> changes = settings.Variables();
  const std::string sanitizer = SanitizerRuntime();
  const bool zeroes = ZeroesHeap(settings);

  // Preloading reaches programs that bring a renamed loader, and the path those that open libOpenCL.so.
  std::vector<std::string> preloaded = {sanitizer, zeroes ? library_folder_ / kHeapLibrary : ""};
  if (!settings.layer) {
    preloaded.insert(preloaded.end(), {library_folder_ / kRedirect, library_folder_ / kLibrary});
    changes.push_back(Prepended("LD_LIBRARY_PATH", {library_folder_}));
  }
  changes.push_back(Prepended("LD_PRELOAD", preloaded));
  changes.push_back(WithLayer(library_folder_ / kLayer));

  if (!settings.replay.empty() || (settings.backend != BackendKind::kReal && IsKernelDriver(settings.driver))) {
    HideDrivers(library_folder_, changes);
  }

  // Programs that did not ask for a sanitizer, shells among them, would fail its search for leaks.
  // A sanitizer ends a crash with status 1, which a sweep would take for an error that the program has reported.
  const char* aborts = settings.sweep ? "abort_on_error=1" : "";
  changes.push_back(Prepended("ASAN_OPTIONS", {"verify_asan_link_order=0", sanitizer.empty() ? "" : "detect_leaks=0",
                                               aborts, zeroes ? kAsanZeroes : ""}));
  if (settings.sweep) {
    for (const char* name : {"UBSAN_OPTIONS", "TSAN_OPTIONS"}) changes.push_back(Prepended(name, {aborts}));
  }

  if (zeroes || GetVariable(kZeroHeapVariable) != "0") changes.push_back({kZeroHeapVariable, zeroes ? "1" : ""});
  if (zeroes) changes.push_back(Prepended("MALLOC_CONF", {kJemallocZeroes}, ","));

  // Binding a function at its first call would save the registers over the poison on the stack.
  if (settings.poison) changes.push_back({"LD_BIND_NOW", "1"});

  // With these caches on, PyOpenCL adds a random name to each source, and OpenCV's traces grow tenfold by binaries.
  for (const auto& [name, value] : {std::pair{"PYOPENCL_NO_CACHE", "1"}, {"OPENCV_OPENCL_CACHE_ENABLE", "0"}}) {
    if (std::getenv(name) == nullptr) changes.push_back({name, value});
  }
  return changes;
}

}  // namespace cltape::cli
