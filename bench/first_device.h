// What a program that calls the loader starts with.
#pragma once

#include "workloads.h"

namespace bench {

struct FirstDevice {
  FirstDevice() {
    Require(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    Require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  }

  cl_command_queue NewQueue() const { return clCreateCommandQueue(context, device, 0, nullptr); }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
};

}  // namespace bench
