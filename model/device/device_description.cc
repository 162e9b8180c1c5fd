#include "cltape/device_description.h"

#include <algorithm>

#include "api/call/ask.h"
#include "cltape/interfaces.h"

namespace cltape {
namespace {

void AskGroup(DeviceDescription& description, EnumGroup group, cl_uint version_query, cl_uint extensions_query,
              auto&&... subject) {
  const auto ask = [&](cl_uint query) {
    if (auto bytes = AskBytes(subject..., query)) description.answers[query] = std::move(*bytes);
  };
  ask(version_query);
  ask(extensions_query);
  const int version = std::max(10, VersionIn(description.Text(version_query)));
  const std::vector<std::string> extensions = SplitWords(description.Text(extensions_query));
  for (const DeviceQuery& query : DeviceQueries()) {
    if (query.group == group && query.ExistsIn(version, extensions) && !description.Has(query.name)) ask(query.name);
  }
}

}  // namespace

bool DeviceQuery::ExistsIn(int opencl_version, std::span<const std::string> extensions) const {
  return (version != 0 && opencl_version >= version) || std::ranges::count(extensions, extension) != 0;
}

uint64_t DeviceDescription::Number(cl_uint query) const {
  if (const std::vector wide = Array<cl_ulong>(query); !wide.empty()) return wide[0];
  const std::vector narrow = Array<cl_uint>(query);
  return narrow.empty() ? 0 : narrow[0];
}

std::string DeviceDescription::Text(cl_uint query) const { return Has(query) ? answers.at(query).c_str() : ""; }

void DeviceDescription::SetNumber(cl_uint query, uint64_t number) {
  const DeviceQuery* known = FindDeviceQuery(query);
  if (known != nullptr && ElementSize(known->type) == sizeof(cl_uint)) {
    SetArray<cl_uint>(query, {static_cast<cl_uint>(number)});
  } else {
    SetArray<cl_ulong>(query, {number});
  }
}

int VersionIn(std::string_view text) {
  if (!text.starts_with("OpenCL ")) return 0;
  text.remove_prefix(text.starts_with("OpenCL C ") ? 9 : 7);
  const auto digit = [&](size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  return digit(0) && digit(2) && text[1] == '.' && !digit(3) ? (text[0] - '0') * 10 + (text[2] - '0') : 0;
}

std::vector<std::string> SplitWords(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<std::string> words;
  for (size_t at = text.find_first_not_of(kSpace); at < text.size(); at = text.find_first_not_of(kSpace, at)) {
    at += words.emplace_back(text.substr(at, text.find_first_of(kSpace, at) - at)).size();
  }
  return words;
}

DeviceDescription DescribeDevice(ICL10& api, cl_device_id device) {
  DeviceDescription description;
  AskGroup(description, EnumGroup::kDeviceInfo, CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS, &ICL10::GetDeviceInfo, api,
           device);
  cl_platform_id platform = nullptr;
  if (api.GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr) == CL_SUCCESS) {
    AskGroup(description, EnumGroup::kPlatformInfo, CL_PLATFORM_VERSION, CL_PLATFORM_EXTENSIONS,
             &ICL10::GetPlatformInfo, api, platform);
  }
  return description;
}

std::vector<DeviceDescription> DescribeAllDevices(ICL10& api) {
  std::vector<DeviceDescription> descriptions;
  for (cl_platform_id platform : AskList<cl_platform_id>(&ICL10::GetPlatformIDs, api)) {
    for (cl_device_id device : AskList<cl_device_id>(&ICL10::GetDeviceIDs, api, platform, CL_DEVICE_TYPE_ALL)) {
      descriptions.push_back(DescribeDevice(api, device));
    }
  }
  return descriptions;
}

}  // namespace cltape
