// A driver that exports only what a loader needs, with two platforms that lack different functions:
//   "old"  OpenCL 1.1. What follows its short dispatch table aborts if it is called.
//   "new"  OpenCL 3.0, with clUnloadPlatformCompiler. The entries that it lacks are null.
#include <CL/cl_icd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

struct Platform {
  const cl_icd_dispatch* dispatch;
  std::string_view name;
  std::string_view version;
};

cl_int GetPlatformInfo(cl_platform_id id, cl_platform_info query, size_t room, void* value, size_t* size) {
  const auto* platform = reinterpret_cast<const Platform*>(id);
  const std::string_view text = query == CL_PLATFORM_VERSION      ? platform->version
                                : query == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                                                  : platform->name;
  if (value != nullptr && room <= text.size()) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, text.data(), text.size() + 1);
  if (size != nullptr) *size = text.size() + 1;
  return CL_SUCCESS;
}

// The platform stands for its own device.
cl_int GetDeviceIds(cl_platform_id platform, cl_device_type /*type*/, cl_uint /*room*/, cl_device_id* devices,
                    cl_uint* count) {
  if (devices != nullptr) *devices = reinterpret_cast<cl_device_id>(platform);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_icd_dispatch Table(bool is_old) {
  cl_icd_dispatch table{};
  table.clGetPlatformInfo = GetPlatformInfo;
  table.clGetDeviceIDs = GetDeviceIds;
  table.clUnloadPlatformCompiler = [](cl_platform_id) { return CL_SUCCESS; };
  void (*const trap)() = std::abort;
  for (size_t at = offsetof(cl_icd_dispatch, clCreateSubDevices); is_old && at < sizeof table; at += sizeof trap) {
    std::memcpy(reinterpret_cast<char*>(&table) + at, &trap, sizeof trap);
  }
  return table;
}

cl_int GetPlatformIds(cl_uint room, cl_platform_id* ids, cl_uint* count) {
  static const std::array tables = {Table(true), Table(false)};
  static std::array platforms = {Platform{&tables.front(), "old", "OpenCL 1.1 fake"},
                                 Platform{&tables.back(), "new", "OpenCL 3.0 fake"}};
  for (size_t i = 0; ids != nullptr && i < room && i < platforms.size(); ++i) {
    ids[i] = reinterpret_cast<cl_platform_id>(&platforms[i]);
  }
  if (count != nullptr) *count = platforms.size();
  return CL_SUCCESS;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  const std::string_view name = func_name;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(GetPlatformIds);
  return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(GetPlatformInfo) : nullptr;
}
