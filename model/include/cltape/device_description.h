// All that a device and its platform answer, by query.
//
//   for (const DeviceDescription& device : DescribeAllDevices(real)) std::cout << device.Text(CL_DEVICE_NAME);
#pragma once

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/enums.h"

namespace cltape {

class ICL10;

// A query of clGetPlatformInfo or clGetDeviceInfo, whose numbers don't overlap. A struct answer has the type kUnknown.
struct DeviceQuery : QueryInfo {
  bool ExistsIn(int opencl_version, std::span<const std::string> extensions) const;

  std::string_view label;      // "CL_DEVICE_NAME".
  int version = 0;             // The OpenCL version that made it core; 0 if none did.
  std::string_view extension;  // The extension that offers it on other versions.
};

// The core queries and the known ones of extensions, but for those that answer with a handle or a reference count.
std::span<const DeviceQuery> DeviceQueries();

// Null if there is none.
const DeviceQuery* FindDeviceQuery(cl_uint name);
const DeviceQuery* FindDeviceQuery(std::string_view label);

// Vendors' queries that Khronos's headers lack.
inline constexpr cl_uint kAsyncEngineCountNv = 0x4007;
inline constexpr cl_uint kPciBusIdNv = 0x4008;
inline constexpr cl_uint kPciSlotIdNv = 0x4009;
inline constexpr cl_uint kPciDomainIdNv = 0x400A;
inline constexpr cl_uint kRealTimeQueuesAmd = 0x404D;
inline constexpr cl_uint kRealTimeUnitsAmd = 0x404E;

struct DeviceDescription {
  bool Has(cl_uint query) const { return answers.contains(query); }

  // 0 or empty for a query that has no answer.
  uint64_t Number(cl_uint query) const;
  std::string Text(cl_uint query) const;
  template <typename T>
  std::vector<T> Array(cl_uint query) const {
    std::vector<T> values(Has(query) ? answers.at(query).size() / sizeof(T) : 0);
    if (!values.empty()) std::memcpy(values.data(), answers.at(query).data(), values.size() * sizeof(T));
    return values;
  }

  // A number takes the width of its query.
  void SetNumber(cl_uint query, uint64_t number);
  void SetText(cl_uint query, std::string_view text) { answers[query] = std::string(text) + '\0'; }
  template <typename T>
  void SetArray(cl_uint query, const std::vector<T>& values) {
    answers[query].assign(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }

  bool operator==(const DeviceDescription&) const = default;

  std::map<cl_uint, std::string> answers;  // The bytes that the call gives.
};

// 12 for "OpenCL 1.2 Mesa" and for "OpenCL C 1.2"; 0 for text that has no such version.
int VersionIn(std::string_view text);

// The names in a list such as CL_DEVICE_EXTENSIONS.
std::vector<std::string> SplitWords(std::string_view text);

// Asks each query that the device's version and extensions have.
DeviceDescription DescribeDevice(ICL10& api, cl_device_id device);

// The devices of all platforms, in their order.
std::vector<DeviceDescription> DescribeAllDevices(ICL10& api);

}  // namespace cltape
