#include "cltape/recorded_devices.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "trace/format/layout.h"

namespace cltape {

std::vector<DeviceDescription> RecordedDevices(const std::string& path) {
  const TraceReader trace(path);
  std::vector<DeviceDescription> devices;
  for (const DeviceInfo& info : trace.devices()) {
    // Two processes can be told different amounts of memory by one device.
    const DeviceDescription device{info.answers};
    const auto same = [&](const DeviceDescription& other) {
      return std::ranges::all_of(std::array{CL_DEVICE_NAME, CL_PLATFORM_NAME, CL_DRIVER_VERSION},
                                 [&](cl_uint query) { return other.Text(query) == device.Text(query); }) &&
             other.Number(CL_DEVICE_MAX_COMPUTE_UNITS) == device.Number(CL_DEVICE_MAX_COMPUTE_UNITS);
    };
    if (!device.answers.empty() && std::ranges::none_of(devices, same)) devices.push_back(device);
  }
  if (!devices.empty()) return devices;
  const bool whole = trace.integrity().state == Integrity::State::kComplete;
  throw FileError(Format("can't take a device from {}: {}", path,
                         !trace.devices().empty() ? "it has only the names of its devices; record it again"
                         : whole                  ? "its program made no context"
                                                  : "it is " + trace.integrity().reason));
}

bool IsTraceFile(const std::string& path) {
  std::error_code ignored;
  std::array<char, trace::kSignature.size()> start = {};
  return std::filesystem::is_regular_file(path, ignored) &&
         std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)) && start == trace::kSignature;
}

}  // namespace cltape
