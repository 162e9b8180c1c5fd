// A plain OpenCL program with a bug: it launches a kernel on a buffer that is still mapped. That works where the
// device shares the host's memory, as on a CPU, and not on a GPU with memory of its own.
//
//   forgot_unmap [fixed]
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void Check(cl_int error) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "forgot_unmap: an OpenCL call failed with error %d\n", error);
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  const int fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
  const char* source = "kernel void twice(global int* n) { *n *= 2; }";
  const size_t count = 1;
  int number = 0;

  cl_platform_id platform;
  cl_device_id device;
  Check(clGetPlatformIDs(1, &platform, NULL));
  Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  Check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "twice", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof number, &number, NULL);
  Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));

  cl_int error;
  int* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof number, 0, NULL, NULL, &error);
  Check(error);
  *mapped = 21;
  if (fixed) Check(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
  Check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  Check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL, NULL));
  printf("twice 21 is %d\n", number);

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return EXIT_SUCCESS;
}
