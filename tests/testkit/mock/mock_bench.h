// A mock with a few objects made through it, and a way to read the failures that it reports.
#pragma once

#include <gtest/gtest-spi.h>

#include <functional>
#include <string>

#include "cltape/testkit.h"

namespace cltape {

// The messages of all failures that `body` causes, in place of reporting them.
inline std::string FailuresOf(const std::function<void()>& body) {
  testing::TestPartResultArray results;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(&results);
    body();
  }
  std::string messages;
  for (int i = 0; i < results.size(); ++i) messages += results.GetTestPartResult(i).message();
  return messages;
}

struct MockBench {
  MockBench() = default;
  explicit MockBench(ICL10& next) : mock(next) {}

  cl_device_id FirstDevice() {
    cl_platform_id platform = nullptr;
    cl_device_id first = nullptr;
    mock.GetPlatformIDs(1, &platform, nullptr);
    mock.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
    return first;
  }

  cl_program BuiltProgram() {
    const char* source = "kernel void blur(global int* data) {} kernel void sharpen(global int* data) {}";
    cl_program made = mock.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    mock.BuildProgram(made, 0, nullptr, nullptr, nullptr, nullptr);
    return made;
  }

  cl_kernel NewKernel(const char* name) { return mock.CreateKernel(BuiltProgram(), name, nullptr); }

  // Of 4 x 4 pixels, one byte each.
  cl_mem NewImage() {
    const cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    return mock.CreateImage2D(context, CL_MEM_READ_WRITE, &format, 4, 4, 0, nullptr, nullptr);
  }

  cl_int Launch(cl_kernel kernel, const std::vector<size_t>& global = {4}, const size_t* local = nullptr) {
    return mock.EnqueueNDRangeKernel(queue, kernel, global.size(), nullptr, global.data(), local, 0, nullptr, nullptr);
  }
  cl_int Write(cl_mem to, size_t size, const void* data) {
    return mock.EnqueueWriteBuffer(queue, to, CL_TRUE, 0, size, data, 0, nullptr, nullptr);
  }
  cl_int Read(cl_mem from, size_t size, void* data, cl_bool blocking = CL_TRUE, cl_event* event = nullptr) {
    return mock.EnqueueReadBuffer(queue, from, blocking, 0, size, data, 0, nullptr, event);
  }

  std::string Unmet() {
    return FailuresOf([&] { testing::Mock::VerifyAndClearExpectations(&mock); });
  }

  testing::NiceMock<MockBackend> mock;
  cl_device_id device = FirstDevice();
  cl_context context = mock.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = mock.CreateCommandQueue(context, device, 0, nullptr);
  cl_mem buffer = mock.CreateBuffer(context, CL_MEM_READ_WRITE, 16, nullptr, nullptr);
};

}  // namespace cltape
