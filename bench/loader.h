// OpenCL's C functions, as the methods that the workloads call.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

namespace bench {

// NOLINTBEGIN(readability-identifier-naming): they stand in for the methods of ICL12.
struct Loader {
  static constexpr auto BuildProgram = clBuildProgram;
  static constexpr auto CreateBuffer = clCreateBuffer;
  static constexpr auto CreateCommandQueue = clCreateCommandQueue;
  static constexpr auto CreateContext = clCreateContext;
  static constexpr auto CreateKernel = clCreateKernel;
  static constexpr auto CreateProgramWithSource = clCreateProgramWithSource;
  static constexpr auto EnqueueNDRangeKernel = clEnqueueNDRangeKernel;
  static constexpr auto EnqueueReadBuffer = clEnqueueReadBuffer;
  static constexpr auto EnqueueWriteBuffer = clEnqueueWriteBuffer;
  static constexpr auto Finish = clFinish;
  static constexpr auto Flush = clFlush;
  static constexpr auto GetDeviceIDs = clGetDeviceIDs;
  static constexpr auto GetEventProfilingInfo = clGetEventProfilingInfo;
  static constexpr auto GetPlatformIDs = clGetPlatformIDs;
  static constexpr auto ReleaseEvent = clReleaseEvent;
  static constexpr auto ReleaseMemObject = clReleaseMemObject;
  static constexpr auto SetKernelArg = clSetKernelArg;
  static constexpr auto WaitForEvents = clWaitForEvents;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace bench
