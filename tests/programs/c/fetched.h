/* The extension functions that the cases fetch, in their present revisions, which the installed headers may lack. */
#pragma once
#include "case.h"

// The order matters: case.h chooses the version of OpenCL.
#include <CL/cl_ext.h>
#include <sys/mman.h>

static void* fetch(const char* name) {
  cl_platform_id platform;
  CL(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
  void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == NULL) printf("no %s\n", name), exit(1);
  return function;
}
/* For a function that is the same in all headers. */
#define EXT(name) ((__typeof__(&(name)))fetch(#name))

enum {
  kCommandBufferFlags = 0x1293,
  kMutable = 2,
  kUpdatableFields = 0x12B1,
  kGlobalOffset = 1,
  kArguments = 8,
  kDeviceAddressProperty = 0x5000,
  kDeviceAddressQuery = 0x5001,
  kOpaqueDescriptor = 0x2060,
};

static cl_command_buffer_khr new_commands(cl_ulong flags) {
  const cl_ulong properties[] = {kCommandBufferFlags, flags, 0};
  return NEW(EXT(clCreateCommandBufferKHR)(1, &queue, flags != 0 ? properties : NULL, &err));
}
static void finalize(cl_command_buffer_khr commands) { CL(EXT(clFinalizeCommandBufferKHR)(commands)); }
static void run_commands(cl_command_buffer_khr commands) {
  CL(EXT(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
}

/* What may change in a launch that has a handle. */
static cl_ulong updatable = kArguments;

/* These return their sync point, and wait for `after` unless it is null. */
static cl_uint add_launch(cl_command_buffer_khr commands, cl_kernel kernel, size_t items, const cl_uint* after,
                          cl_mutable_command_khr* handle) {
  cl_uint point;
  const cl_ulong properties[] = {kUpdatableFields, updatable, 0};
  CL(EXT(clCommandNDRangeKernelKHR)(commands, NULL, handle != NULL ? properties : NULL, kernel, 1, NULL, &items, NULL,
                                    after != NULL, after, &point, handle));
  return point;
}
static cl_uint add_fill(cl_command_buffer_khr commands, cl_mem buffer, int value) {
  cl_int (*fill)(cl_command_buffer_khr, void*, void*, cl_mem, const void*, size_t, size_t, size_t, cl_uint,
                 const cl_uint*, cl_uint*, void*) = fetch("clCommandFillBufferKHR");
  cl_uint point;
  CL(fill(commands, NULL, NULL, buffer, &value, sizeof value, 0, kBytes, 0, NULL, &point, NULL));
  return point;
}
static cl_uint add_copy(cl_command_buffer_khr commands, cl_mem from, cl_mem to, const cl_uint* after) {
  cl_int (*copy)(cl_command_buffer_khr, void*, void*, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, const cl_uint*,
                 cl_uint*, void*) = fetch("clCommandCopyBufferKHR");
  cl_uint point;
  CL(copy(commands, NULL, NULL, from, to, 0, 0, kBytes, after != NULL, after, &point, NULL));
  return point;
}

struct Update {
  cl_mutable_command_khr command;
  cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
  const void *args, *svm_args, *exec_infos;
  const size_t *offset, *global_size, *local_size;
};
static void update(cl_command_buffer_khr commands, struct Update config) {
  cl_int (*call)(cl_command_buffer_khr, cl_uint, const cl_uint*, const void**) = fetch("clUpdateMutableCommandsKHR");
  CL(call(commands, 1, (cl_uint[]){0}, (const void*[]){&config}));
}
static void update_argument(cl_command_buffer_khr commands, cl_mutable_command_khr command, cl_uint index, size_t size,
                            const void* value) {
  const struct {
    cl_uint index;
    size_t size;
    const void* value;
  } argument = {index, size, value};
  update(commands, (struct Update){command, .num_args = 1, .args = &argument});
}

static int* on_device(size_t size) { return NEW(EXT(clDeviceMemAllocINTEL)(context, device, NULL, size, 0, &err)); }
static int* shared_memory(size_t size) { return NEW(EXT(clSharedMemAllocINTEL)(context, device, NULL, size, 0, &err)); }
static void copy_unified(cl_bool blocking, void* to, const void* from) {
  CL(EXT(clEnqueueMemcpyINTEL)(queue, blocking, to, from, kBytes, 0, NULL, NULL));
}
static void launch_as_set(cl_kernel kernel) {
  size_t global = kCount;
  CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
}
static void launch_pointer(cl_kernel kernel, void* pointer) {
  CL(EXT(clSetKernelArgMemPointerINTEL)(kernel, 0, pointer));
  launch_as_set(kernel);
}

static cl_mem addressed_buffer(cl_ulong* address) {
  const cl_mem_properties properties[] = {kDeviceAddressProperty, CL_TRUE, 0};
  cl_mem buffer =
      NEW(clCreateBufferWithProperties(context, properties, CL_MEM_COPY_HOST_PTR, kBytes, host_ints(3), &err));
  CL(clGetMemObjectInfo(buffer, kDeviceAddressQuery, sizeof *address, address, NULL));
  return buffer;
}
static void launch_address(cl_kernel kernel, cl_ulong address) {
  cl_int (*set)(cl_kernel, cl_uint, cl_ulong) = fetch("clSetKernelArgDevicePointerEXT");
  CL(set(kernel, 0, address));
  launch_as_set(kernel);
}

static cl_semaphore_khr new_semaphore(void) {
  const cl_ulong binary[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
  return NEW(EXT(clCreateSemaphoreWithPropertiesKHR)(context, binary, &err));
}
static void signal_on(cl_command_queue on, cl_semaphore_khr semaphore) {
  CL(EXT(clEnqueueSignalSemaphoresKHR)(on, 1, &semaphore, NULL, 0, NULL, NULL));
  CL(clFlush(on));
}
static void wait_on(cl_command_queue on, cl_semaphore_khr semaphore) {
  CL(EXT(clEnqueueWaitSemaphoresKHR)(on, 1, &semaphore, NULL, 0, NULL, NULL));
}

/* A descriptor of shared memory stands in for a dma-buf. */
static int* shared_file(int* descriptor, int value) {
  *descriptor = memfd_create("shared", 0);
  expect(ftruncate(*descriptor, kBytes), 0);
  int* data = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, *descriptor, 0);
  for (int i = 0; i < kCount; i++) data[i] = value;
  return data;
}
static cl_mem external_buffer(int descriptor) {
  const cl_mem_properties properties[] = {kOpaqueDescriptor, dup(descriptor), 0};
  return NEW(clCreateBufferWithProperties(context, properties, 0, kBytes, NULL, &err));
}
static void acquire(cl_mem buffer) { CL(EXT(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &buffer, 0, NULL, NULL)); }
static void release(cl_mem buffer) { CL(EXT(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &buffer, 0, NULL, NULL)); }
