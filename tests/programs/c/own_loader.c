// The saxpy example as a program that escapes the drop-in: it takes each function from the library that $LOADER names.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

#define FROM_LOADER(name) ((__typeof__(&(name)))dlsym(dlopen(getenv("LOADER"), RTLD_LAZY), #name))

// NOLINTBEGIN(readability-identifier-naming)
#define clBuildProgram FROM_LOADER(clBuildProgram)
#define clCreateBuffer FROM_LOADER(clCreateBuffer)
#define clCreateCommandQueue FROM_LOADER(clCreateCommandQueue)
#define clCreateContext FROM_LOADER(clCreateContext)
#define clCreateKernel FROM_LOADER(clCreateKernel)
#define clCreateProgramWithSource FROM_LOADER(clCreateProgramWithSource)
#define clEnqueueNDRangeKernel FROM_LOADER(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer FROM_LOADER(clEnqueueReadBuffer)
#define clGetDeviceIDs FROM_LOADER(clGetDeviceIDs)
#define clGetPlatformIDs FROM_LOADER(clGetPlatformIDs)
#define clReleaseCommandQueue FROM_LOADER(clReleaseCommandQueue)
#define clReleaseContext FROM_LOADER(clReleaseContext)
#define clReleaseKernel FROM_LOADER(clReleaseKernel)
#define clReleaseMemObject FROM_LOADER(clReleaseMemObject)
#define clReleaseProgram FROM_LOADER(clReleaseProgram)
#define clSetKernelArg FROM_LOADER(clSetKernelArg)
// NOLINTEND(readability-identifier-naming)

#include "examples/saxpy.c"  // NOLINT(bugprone-suspicious-include)
