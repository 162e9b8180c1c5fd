#include <CL/cl.h>
#include <dlfcn.h>

#include <array>

#include "blur.h"

namespace blur {

std::optional<std::string> FindGpu() {
  static void* const library = dlopen("libOpenCL.so", RTLD_NOW);
  if (library == nullptr) return std::nullopt;
  const auto get_platforms = reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(library, "clGetPlatformIDs"));
  const auto get_devices = reinterpret_cast<decltype(&clGetDeviceIDs)>(dlsym(library, "clGetDeviceIDs"));
  const auto get_info = reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(library, "clGetDeviceInfo"));

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  std::array<char, 256> name{};
  if (get_platforms(1, &platform, nullptr) != CL_SUCCESS ||
      get_devices(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr) != CL_SUCCESS ||
      get_info(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  return name.data();
}

}  // namespace blur
