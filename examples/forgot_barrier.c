/* Adds up 64 numbers in one work-group. Without the argument "fixed", the kernel counts on the work-items of a group
   running in lockstep, as those of some GPUs do. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>

static const char* source =
    "kernel void reduce(global int* result) {\n"
    "  local int sums[64];\n"
    "  int l = get_local_id(0);\n"
    "  sums[l] = l + 1;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  for (int step = 32; step > 0; step /= 2) {\n"
    "    if (l < step) sums[l] += sums[l + step];\n"
    "    if (FIXED) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  if (l == 0) *result = sums[0];\n"
    "}\n";

int main(int argc, char** argv) {
  (void)argv;
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, argc > 1 ? "-D FIXED=1" : "-D FIXED=0", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "reduce", NULL);

  int sum = 0;
  const size_t items = 64;
  cl_mem result = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sum, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof result, &result);
  cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
  if (status == CL_SUCCESS) status = clEnqueueReadBuffer(queue, result, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL);
  status == CL_SUCCESS ? printf("the sum is %d\n", sum) : fprintf(stderr, "OpenCL has failed with %d\n", status);

  clReleaseMemObject(result);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return status != CL_SUCCESS;
}
