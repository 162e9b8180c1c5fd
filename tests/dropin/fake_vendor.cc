// A vendor's library that exports a few of OpenCL's functions, and calls them by name itself: from its
// constructor, as a tail call, and from a thread of its own.
#include <CL/cl.h>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace {

std::atomic<cl_uint> flushes = 0;
cl_uint platforms_at_load = 0;

[[gnu::constructor]] void OnLoad() { clGetPlatformIDs(0, nullptr, &platforms_at_load); }

}  // namespace

cl_int clGetPlatformIDs(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* num_platforms) {
  if (platforms != nullptr) *platforms = reinterpret_cast<cl_platform_id>(&flushes);
  if (num_platforms != nullptr) *num_platforms = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id /*platform*/, cl_platform_info /*query*/, size_t /*room*/, void* /*value*/,
                         size_t* /*size*/) {
  return CL_INVALID_VALUE;
}

// The count tells how many of the library's own calls have reached it.
cl_int clGetDeviceIDs(cl_platform_id /*platform*/, cl_device_type /*type*/, cl_uint /*room*/, cl_device_id* /*devices*/,
                      cl_uint* num_devices) {
  *num_devices = platforms_at_load + flushes;
  return CL_SUCCESS;
}

cl_int clFlush(cl_command_queue /*queue*/) {
  ++flushes;
  return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue command_queue) {
  cl_int status = CL_SUCCESS;
  std::thread([&] { status = clFlush(command_queue); }).join();
  if (status != CL_SUCCESS) return status;
  return clFlush(command_queue);
}

cl_int clBuildProgram(cl_program program, cl_uint /*count*/, const cl_device_id* /*devices*/, const char* /*options*/,
                      void (*pfn_notify)(cl_program, void*), void* user_data) {
  pfn_notify(program, user_data);
  return clFlush(nullptr);
}

cl_int clRetainProgram(cl_program /*program*/) { return CL_SUCCESS; }
cl_int clRetainKernel(cl_kernel /*kernel*/) { std::exit(9); }
cl_int clReleaseKernel(cl_kernel /*kernel*/) { std::abort(); }
