#include "cli/options/device_choice.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cerrno>
#include <fstream>
#include <utility>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cli/options/input_file.h"
#include "cltape/error.h"
#include "cltape/recorded_devices.h"
#include "dropin/launch/simulation.h"
#include "trace/write/trace_writer.h"

namespace cltape::cli {
namespace {

bool IsDeviceFile(const std::string& word) {
  std::error_code ignored;
  return std::ranges::count(DeviceProfile::Names(), word) == 0 && std::filesystem::exists(word, ignored);
}

}  // namespace

std::vector<std::string> DevicesNamed(const std::string& devices) {
  // A file's name can have a comma, and so can the name of a device in it.
  if (devices.find(',') == std::string::npos ? devices != "all" : IsDeviceFile(devices.substr(0, devices.find(':'))))
    return {devices};
  std::vector<std::string> named;
  for (const std::string_view item : SplitAt(devices, ',')) {
    const std::string name = boost::trim_copy(std::string(item));
    if (name.empty()) throw Error(Format("--device {} has an empty name", Quote(devices)));
    for (const std::string& one : name == "all" ? DeviceProfile::Names() : std::vector{name}) {
      if (std::ranges::count(named, one) == 0) named.push_back(one);
    }
  }
  return named;
}

DeviceChoice::DeviceChoice(std::string device, std::string pick) : device_(std::move(device)), pick_(std::move(pick)) {
  // Both a file's name and a device's can have colons in them: the longest file wins.
  for (size_t end = device_.size(); end != 0 && end != std::string::npos; end = device_.rfind(':', end - 1)) {
    if (!IsDeviceFile(device_.substr(0, end))) continue;
    if (end < device_.size()) {
      if (!pick_.empty()) throw Error(Format("--device {} picks a device already; leave out --pick", device_));
      pick_ = device_.substr(end + 1);
      device_.resize(end);
    }
    if (IsTraceFile(device_)) {
      recorded_ = RecordedDevices(device_);
    } else {
      contents_ = ReadInputFile(device_, size_t{16} << 20, "the output of clinfo");
    }
    break;
  }
}

void DeviceChoice::AddTo(Settings& settings, const std::filesystem::path& folder) const {
  const bool copied = contents_ || !recorded_.empty();
  settings.device = copied ? (folder / "device").string() : device_;
  settings.pick = pick_;
  if (contents_ && !(std::ofstream(settings.device, std::ios::binary) << *contents_ << std::flush)) {
    throw SystemError("write in", folder, errno);
  }
  if (!recorded_.empty()) {
    TraceWriter copy(settings.device, NewRunId(), {}, {});
    for (const DeviceDescription& device : recorded_) copy.Write(DeviceInfo{.answers = device.answers});
    copy.Close();
  }
  try {
    // The constructor refuses figures that no device could have.
    const BasicSimulator trial({DeviceProfileOf(settings)});
  } catch (const Error& error) {
    throw Error(boost::replace_all_copy(std::string(error.what()), settings.device, device_));
  }
}

}  // namespace cltape::cli
