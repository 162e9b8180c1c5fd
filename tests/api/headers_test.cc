// The sources must compile with Khronos's current headers as well as with a distribution's older ones.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "cltape/enums.h"

namespace cltape {
namespace {

// Debian 12's headers have the constants that start so. Khronos's of August 2026 lack some or all of each kind, or
// have them only under CL_ENABLE_BETA_EXTENSIONS.
constexpr std::string_view kWithdrawnNames[] = {"CL_COMMAND_BUFFER_",
                                                "CL_COMMAND_COMMAND_BUFFER_",
                                                "CL_CONTEXT_OFFLINE_DEVICES_AMD",
                                                "CL_DEVICE_COMMAND_BUFFER_",
                                                "CL_DEVICE_HANDLE_LIST_",
                                                "CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT",
                                                "CL_DEVICE_MUTABLE_",
                                                "CL_DEVICE_TOPOLOGY_TYPE_",
                                                "CL_EXTERNAL_MEMORY_HANDLE_D3D",
                                                "CL_INCOMPATIBLE_COMMAND_QUEUE_",
                                                "CL_INVALID_COMMAND_BUFFER_",
                                                "CL_INVALID_MUTABLE_",
                                                "CL_INVALID_SYNC_POINT_",
                                                "CL_KHR_COMMAND_BUFFER_",
                                                "CL_MEM_USE_PERSISTENT_MEM_AMD",
                                                "CL_MUTABLE_",
                                                "CL_SEMAPHORE_HANDLE_D3D",
                                                "CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_",
                                                "CL_STRUCTURE_TYPE_MUTABLE_"};

void ExpectNoWithdrawnName(std::string_view code, const std::string& place) {
  static const std::string kOwn = (std::ostringstream() << std::ifstream(NEWER_CONSTANTS).rdbuf()).str();
  for (size_t at = code.find("CL_"); at != std::string_view::npos; at = code.find("CL_", at + 1)) {
    const std::string name(code.substr(at, code.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", at) - at));
    if (std::ranges::none_of(kWithdrawnNames, [&](std::string_view start) { return name.starts_with(start); }))
      continue;
    // The table gives some as a prefix and the ends that go with it.
    EXPECT_NE(kOwn.find("#define " + name), std::string::npos) << place << " needs a value in api/table for " << name;
  }
}

TEST(Headers, NoSourceUsesAConstantThatKhronosHasWithdrawn) {
  for (const Constant& constant : AllConstants()) ExpectNoWithdrawnName(constant.name, "api/table");
  for (const char* folder : {"analysis", "api", "backends", "cli", "dropin", "language", "model", "recorder",
                             "simulator", "testkit", "trace"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(std::string(CLTAPE_SOURCE "/") + folder)) {
      if (!file.is_regular_file()) continue;
      std::ifstream lines(file.path());
      for (std::string line; std::getline(lines, line);) {
        ExpectNoWithdrawnName(line.substr(0, line.find("//")), file.path().native());
      }
    }
  }
}

}  // namespace
}  // namespace cltape
