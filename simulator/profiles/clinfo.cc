#include "simulator/profiles/clinfo.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>

#include "base/text/text.h"
#include "cltape/device_profile.h"
#include "cltape/error.h"
#include "simulator/profiles/clinfo_forms.h"

namespace cltape {
namespace {

std::string ReadClinfoBytes(const std::string& path) {
  std::string bytes(kMaxClinfoSize + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(static_cast<size_t>(file.read(bytes.data(), std::ssize(bytes)).gcount()));
  if (!file.eof() && file.fail()) throw Error(std::strerror(errno));
  if (bytes.size() > kMaxClinfoSize) {
    throw Error(Format("it is larger than {}, the limit for the output of clinfo", ByteSize(kMaxClinfoSize)));
  }
  return bytes;
}

// A bug report can have the output of both programs named clinfo.
std::vector<sim::AnswerTexts> FindClinfoDevices(const std::string& text) {
  std::vector<sim::AnswerTexts> found = sim::ReadClinfoJson(text);
  if (found.empty()) found = sim::ReadClinfoLines(text);
  std::ranges::move(sim::ReadAmdClinfo(text), std::back_inserter(found));
  return found;
}

std::string NumberedDevices(const std::vector<DeviceDescription>& devices) {
  std::vector<std::string> entries;
  entries.reserve(devices.size());
  for (const DeviceDescription& device : devices) {
    entries.push_back(Format("{} {}", entries.size() + 1, Quote(device.Text(CL_DEVICE_NAME), 80)));
  }
  return Join(entries, ", ");
}

}  // namespace

std::vector<DeviceDescription> ReadClinfo(const std::string& path) try {
  const std::vector<sim::AnswerTexts> found = FindClinfoDevices(sim::ClinfoText(ReadClinfoBytes(path)));
  if (found.size() > sim::kMaxClinfoDevices) throw Error(Format("it has more than {} devices", sim::kMaxClinfoDevices));
  if (found.empty())
    throw Error("it describes no device; save all the output of clinfo, clinfo --raw or clinfo --json");
  std::vector<DeviceDescription> devices(found.size());
  std::ranges::transform(found, devices.begin(), sim::ParseAnswers);
  return devices;
} catch (const Error& error) {
  throw FileError(Format("can't read {}: {}", path, error.what()));
}

const DeviceDescription& PickDevice(const std::vector<DeviceDescription>& devices, std::string_view pick) {
  std::vector<size_t> fitting;
  // Of the ways to fit, the first that any device has decides.
  const auto try_to_fit = [&](auto fits) {
    if (!fitting.empty()) return;
    for (size_t i = 0; i < devices.size(); ++i) {
      if (fits(i)) fitting.push_back(i);
    }
  };
  if (pick.empty()) {
    try_to_fit(
        [&](size_t i) { return devices.size() == 1 || (devices[i].Number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0; });
  } else {
    try_to_fit([&](size_t i) { return pick == std::to_string(i + 1); });
    try_to_fit([&](size_t i) { return pick == devices[i].Text(CL_DEVICE_NAME); });
    const bool gpu = pick == "gpu" || pick == "GPU";
    const cl_device_type type = gpu ? CL_DEVICE_TYPE_GPU : pick == "cpu" || pick == "CPU" ? CL_DEVICE_TYPE_CPU : 0;
    try_to_fit([&](size_t i) { return (devices[i].Number(CL_DEVICE_TYPE) & type) != 0; });
    // "3050" is a part of a name, but "0" is a wrong number. AMD's names are such as "gfx906".
    const bool number = pick.size() < 3 && pick.find_first_not_of("0123456789") == std::string_view::npos;
    for (const cl_uint query : {CL_DEVICE_NAME, CL_DEVICE_BOARD_NAME_AMD, CL_PLATFORM_NAME}) {
      try_to_fit([&](size_t i) { return !number && boost::icontains(devices[i].Text(query), pick); });
    }
  }
  if (fitting.size() == 1) return devices[fitting[0]];
  const std::string fault =
      pick.empty() ? Format("it has {} and {}", Plural(devices.size(), "device"), Plural(fitting.size(), "GPU"))
                   : Format("{} fits {}", Quote(pick), Plural(fitting.size(), "device"));
  throw Error(Format("{}; pick one by its number or a part of its name: {}", fault, NumberedDevices(devices)));
}

DeviceProfile DeviceProfile::FromFile(const std::string& path, std::string_view pick) {
  const std::vector<DeviceDescription> devices = ReadClinfo(path);
  try {
    return FromDescription(PickDevice(devices, pick));
  } catch (const Error& error) {
    throw FileError(Format("can't take a device from {}: {}", path, error.what()));
  }
}

}  // namespace cltape
