// Launches a kernel named "k" on a simulator, for the tests of C++ kernels.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cltape/simulator.h"

namespace cltape::test {

class KernelBench {
 public:
  struct LocalBytes {
    size_t size;
  };
  struct SvmPointer {
    void* pointer;
  };
  struct Geometry {
    std::vector<size_t> global = {1};
    std::vector<size_t> local = {};
    std::vector<size_t> offset = {};
  };

  explicit KernelBench(SimulatorOptions options = {}) : api(Profile(), Quiet(std::move(options))) {
    EXPECT_EQ(api.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), CL_SUCCESS);
    context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = api.CreateCommandQueue(context, device, 0, nullptr);
  }

  template <typename T>
  cl_mem NewBuffer(std::vector<T> data) {
    return api.CreateBuffer(context, CL_MEM_COPY_HOST_PTR, data.size() * sizeof(T), data.data(), nullptr);
  }

  template <typename T>
  cl_mem NewImage(cl_image_format format, const cl_image_desc& shape, std::vector<T> pixels) {
    cl_int error = CL_SUCCESS;
    const cl_mem_flags flags = pixels.empty() ? 0 : CL_MEM_COPY_HOST_PTR;
    cl_mem image = api.CreateImage(context, flags, &format, &shape, pixels.empty() ? nullptr : pixels.data(), &error);
    EXPECT_EQ(error, CL_SUCCESS);
    return image;
  }

  template <typename T>
  std::vector<T> Read(cl_mem buffer) {
    size_t size = 0;
    api.GetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
    std::vector<T> data(size / sizeof(T));
    EXPECT_EQ(api.EnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data.data(), 0, nullptr, nullptr), CL_SUCCESS);
    return data;
  }

  template <typename T>
  std::vector<T> ReadImage(cl_mem image, const std::array<size_t, 3>& region, size_t count) {
    const std::array<size_t, 3> origin = {};
    std::vector<T> data(count);
    EXPECT_EQ(api.EnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, data.data(), 0, nullptr,
                                   nullptr),
              CL_SUCCESS);
    return data;
  }

  // `code` follows "kernel void k". Returns the first error up to the enqueue, and waits.
  template <typename... Arguments>
  cl_int Launch(const std::string& code, const Geometry& geometry, const Arguments&... arguments) {
    const std::string source = "kernel void k" + code;
    const char* text = source.c_str();
    cl_program program = api.CreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    cl_int error = api.BuildProgram(program, 1, &device, build_options.c_str(), nullptr, nullptr);
    cl_kernel kernel = error == CL_SUCCESS ? api.CreateKernel(program, "k", &error) : nullptr;
    [[maybe_unused]] cl_uint index = 0;
    ((error = error != CL_SUCCESS ? error : Set(kernel, index++, arguments)), ...);
    if (error != CL_SUCCESS) return error;
    const auto or_null = [](const std::vector<size_t>& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
    error = api.EnqueueNDRangeKernel(queue, kernel, geometry.global.size(), or_null(geometry.offset),
                                     geometry.global.data(), or_null(geometry.local), 0, nullptr, nullptr);
    api.Finish(queue);
    return error;
  }

  // The messages since the last call.
  std::string TakeHazards() {
    std::string messages;
    for (const Hazard& hazard : api.hazards()) messages += hazard.message + "\n";
    api.ClearHazards();
    return messages;
  }

  Simulator api;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::string build_options;

 private:
  static DeviceProfile Profile() {
    DeviceProfile profile = DeviceProfile::Named("portable");
    profile.non_uniform_work_group_support = true;
    profile.opencl_c_version = 30;
    profile.image_pitch_alignment = profile.image_base_address_alignment = 1;
    return profile;
  }

  static SimulatorOptions Quiet(SimulatorOptions options) {
    options.on_hazard = [](const Hazard&) {};
    return options;
  }

  cl_int Set(cl_kernel kernel, cl_uint index, const auto& value) {
    return api.SetKernelArg(kernel, index, sizeof value, &value);
  }
  cl_int Set(cl_kernel kernel, cl_uint index, LocalBytes local) {
    return api.SetKernelArg(kernel, index, local.size, nullptr);
  }
  cl_int Set(cl_kernel kernel, cl_uint index, SvmPointer svm) {
    return api.SetKernelArgSVMPointer(kernel, index, svm.pointer);
  }
};

}  // namespace cltape::test
