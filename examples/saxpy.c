// y = a * x + y, in plain OpenCL. It knows nothing of cltape.
//
//   saxpy [A]
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 8 };

static const char* source =
    "kernel void saxpy(float a, global const float* x, global float* y) {\n"
    "  size_t i = get_global_id(0);\n"
    "  y[i] += a * x[i];\n"
    "}\n";

static void Check(cl_int error, const char* function) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "saxpy: %s failed with error %d\n", function, error);
  exit(EXIT_FAILURE);
}

static void Saxpy(float a, float* x, float* y) {
  cl_platform_id platform;
  cl_device_id device;
  Check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");

  cl_int error;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  Check(error, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
  Check(error, "clCreateCommandQueue");
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  Check(error, "clCreateProgramWithSource");
  Check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "saxpy", &error);
  Check(error, "clCreateKernel");

  const size_t count = kCount;
  const size_t size = count * sizeof(float);
  cl_mem x_buffer = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size, x, &error);
  Check(error, "clCreateBuffer");
  cl_mem y_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, y, &error);
  Check(error, "clCreateBuffer");

  Check(clSetKernelArg(kernel, 0, sizeof a, &a), "clSetKernelArg");
  Check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x_buffer), "clSetKernelArg");
  Check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &y_buffer), "clSetKernelArg");
  Check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "clEnqueueNDRangeKernel");
  Check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, size, y, 0, NULL, NULL), "clEnqueueReadBuffer");

  clReleaseMemObject(y_buffer);
  clReleaseMemObject(x_buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

int main(int argc, char** argv) {
  const char* factor = argc > 1 ? argv[1] : "2";
  char* end = NULL;
  const float a = strtof(factor, &end);
  if (argc > 2 || end == factor || *end != '\0') {
    fprintf(stderr, "usage: saxpy [NUMBER]\n");
    return EXIT_FAILURE;
  }

  float x[kCount];
  float y[kCount];
  for (int i = 0; i < kCount; ++i) {
    x[i] = (float)i;
    y[i] = 10;
  }
  Saxpy(a, x, y);

  printf("y =");
  for (int i = 0; i < kCount; ++i) printf(" %g", y[i]);
  printf("\n");
  return EXIT_SUCCESS;
}
