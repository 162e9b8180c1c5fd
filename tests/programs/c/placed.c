// Halves four numbers. It is built with -g, and a test finds its lines by the comments at their ends.
//   placed [overrun|leak|refused|short]
// $BODY, $OPTIONS and $FACTOR change what it computes. With $BINARY it loads its kernel from a binary.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* Setting(const char* name, const char* otherwise) { return getenv(name) ? getenv(name) : otherwise; }

static cl_program Build(cl_context context, cl_device_id device) {
  static char source[1024];
  static unsigned char binary[1 << 20];
  snprintf(
      source, sizeof source,
      "kernel void halve(global const float* x, global float* y, float a) {\n  size_t i = get_global_id(0);\n  %s\n}",
      Setting("BODY", "y[i] = x[i] * a;"));
  const char* text = source;
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  clBuildProgram(program, 0, NULL, Setting("OPTIONS", ""), NULL, NULL);
  if (!getenv("BINARY")) return program;
  size_t size = 0;
  const unsigned char* bytes = binary;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
  clReleaseProgram(program);
  program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  return program;
}

__attribute__((noinline)) static int Launch(cl_command_queue queue, cl_kernel kernel, size_t items) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_SUCCESS;  // launch
}

int main(int argc, char** argv) {
  const char* bug = argc > 1 ? argv[1] : "";
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  // As PyOpenCL does, it lets the queue keep the context, and asks for that when it needs it.
  clReleaseContext(context);
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  clRetainContext(context);

  cl_program program = Build(context, device);
  cl_kernel kernel = clCreateKernel(program, "halve", NULL);
  float values[4] = {0, 2, 4, 6};
  const float factor = strtof(Setting("FACTOR", "0.5"), NULL);
  cl_mem x = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);  // create
  clSetKernelArg(kernel, 0, sizeof x, &x);
  clSetKernelArg(kernel, 1, sizeof y, &y);
  clSetKernelArg(kernel, 2, sizeof factor, &factor);                         // set
  if (strcmp(bug, "refused") == 0) clSetKernelArg(kernel, 7, sizeof x, &x);  // refused
  Launch(queue, kernel, 4);                                                  // first
  Launch(queue, kernel, strcmp(bug, "overrun") == 0 ? 5 : 4);                // second
  if (strcmp(bug, "short") == 0) return 0;
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);  // read
  printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

  if (strcmp(bug, "leak") != 0) clReleaseMemObject(y);
  clReleaseMemObject(x);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
