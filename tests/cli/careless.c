/* Makes a context and two buffers, and releases them. Its argument says what it does if the second buffer fails:
 * clean, leak, crash, hang, swallow or hazard. With "always" it leaks the context in any case. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int Cope(const char* habit, cl_context context, cl_device_id device, cl_mem first) {
  if (strcmp(habit, "crash") == 0) abort();
  if (strcmp(habit, "hang") == 0) pause();
  if (strcmp(habit, "hazard") == 0) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    clReleaseCommandQueue(queue);
    clFinish(queue);
  }
  if (strcmp(habit, "leak") != 0) clReleaseMemObject(first);
  return strcmp(habit, "swallow") != 0;
}

int main(int argc, char** argv) {
  const char* habit = argc > 1 ? argv[1] : "clean";
  puts("working");
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS) return 1;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  if (context == NULL) return 1;

  cl_mem first = clCreateBuffer(context, CL_MEM_READ_WRITE, 4, NULL, NULL);
  cl_mem second = first != NULL ? clCreateBuffer(context, CL_MEM_READ_WRITE, 8, NULL, NULL) : NULL;
  int status = first == NULL;
  if (second != NULL) {
    clReleaseMemObject(second);
    clReleaseMemObject(first);
  } else if (first != NULL) {
    status = Cope(habit, context, device, first);
  }
  if (strcmp(habit, "always") != 0) clReleaseContext(context);
  return status;
}
