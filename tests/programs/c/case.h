/* Set-up shared by the case programs: plain OpenCL, first device of the first platform. */
#pragma once
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kCount = 4096, kBytes = kCount * sizeof(int) };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int err;

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  printf("error %d from %.*s\n", status, (int)strcspn(what, "("), what);
  exit(1);
}
#define CL(call) check(call, #call)
#define NEW(call)            \
  ({                         \
    __auto_type made = call; \
    check(err, #call);       \
    made;                    \
  })

static void open_device(void) {
  cl_platform_id platform;
  CL(clGetPlatformIDs(1, &platform, NULL));
  CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = NEW(clCreateContext(NULL, 1, &device, NULL, NULL, &err));
  queue = NEW(clCreateCommandQueue(context, device, 0, &err));
}

static cl_kernel build_with(const char* source, const char* options) {
  cl_program program = NEW(clCreateProgramWithSource(context, 1, &source, NULL, &err));
  CL(clBuildProgram(program, 1, &device, options, NULL, NULL));
  cl_kernel kernel = NEW(clCreateKernel(program, "k", &err));
  CL(clReleaseProgram(program));
  return kernel;
}
static cl_kernel build(const char* source) { return build_with(source, ""); }

#define INCREMENT "kernel void k(global int* a) { a[get_global_id(0)] += 1; }"
/* Adds 1 after a long wait, so that a missing synchronisation shows. */
#define SLOW_INCREMENT                                                             \
  "kernel void k(global int* a) { size_t i = get_global_id(0); uint x = a[i] | 1;" \
  " if (i == 0) for (int n = 0; n < 20000000; n++) x = (x * x + 2) | 1; a[i] += x & 1; }"

static int* host_ints(int value) {
  int* data = aligned_alloc(4096, kBytes);
  for (int i = 0; i < kCount; i++) data[i] = value;
  return data;
}
static cl_mem buffer_of(int value) {
  int* data = host_ints(value);
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kBytes, data, &err));
  free(data);
  return buffer;
}
static void launch_on(cl_command_queue on, cl_kernel kernel, cl_mem buffer, cl_event* done) {
  size_t global = kCount;
  CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  CL(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, NULL, 0, NULL, done));
}
static void launch(cl_kernel kernel, cl_mem buffer) { launch_on(queue, kernel, buffer, NULL); }
static int* read_all(cl_mem buffer) {
  int* data = host_ints(-1);
  CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, kBytes, data, 0, NULL, NULL));
  return data;
}
static int* map_all(cl_mem buffer, cl_map_flags flags) {
  return NEW(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, kBytes, 0, NULL, NULL, &err));
}
static void unmap(cl_mem buffer, void* mapped) { CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL)); }
static void expect(long actual, long expected) {
  if (actual == expected) return;
  printf("wrong value %ld, expected %ld\n", actual, expected);
  exit(1);
}

struct NamedCase {
  const char* name;
  void (*run)(int fixed);
};
#define CASE(name) \
  { #name, name }

/* Without arguments lists the cases; otherwise runs `NAME [fixed]`, prints "ok" and returns 0. */
static int run_case(int argc, char** argv, const struct NamedCase* cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (argc == 1) puts(cases[i].name);
    if (argc == 1 || strcmp(argv[1], cases[i].name) != 0) continue;
    open_device();
    cases[i].run(argc > 2);
    puts("ok");
    return 0;
  }
  return argc == 1 ? 0 : 2;
}
#define MAIN(...)                                                     \
  int main(int argc, char** argv) {                                   \
    static const struct NamedCase cases[] = {__VA_ARGS__};            \
    return run_case(argc, argv, cases, sizeof cases / sizeof *cases); \
  }
