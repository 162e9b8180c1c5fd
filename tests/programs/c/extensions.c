/* Correct programs that call extension functions. With a second argument, each sends other data or does other work. */
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming)
#include "fetched.h"

#define ADD "kernel void k(global int* a, int n) { a[get_global_id(0)] += n; }"

static void unified_copies(int changed) {
  int* memory = on_device(kBytes);
  int* source = host_ints(4);
  int* target = host_ints(0);
  const int pattern = 9;
  source[77] += changed;
  copy_unified(CL_FALSE, memory, source);
  CL(EXT(clEnqueueMemFillINTEL)(queue, memory + 8, &pattern, sizeof pattern, 16, 0, NULL, NULL));
  launch_pointer(build(INCREMENT), memory);
  copy_unified(CL_TRUE, target, memory);
  expect(target[8] * 100 + target[12], 1005);
  CL(EXT(clMemBlockingFreeINTEL)(context, memory));
}

static void unified_shared_and_host(int changed) {
  int* shared = shared_memory(kBytes);
  int* host = NEW(EXT(clHostMemAllocINTEL)(context, NULL, kBytes, 0, &err));
  for (int i = 0; i < kCount; i++) shared[i] = i + (changed && i == 77);
  launch_pointer(build(INCREMENT), shared);
  copy_unified(CL_FALSE, host, shared);
  CL(clFinish(queue));
  expect(shared[9] + host[kCount - 1], 10 + kCount);
  void* base = NULL;
  CL(EXT(clGetMemAllocInfoINTEL)(context, shared + 5, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base, &base, NULL));
  expect(base == shared, 1);
  CL(EXT(clMemFreeINTEL)(context, shared));
  CL(EXT(clMemFreeINTEL)(context, host));
}

/* As SYCL passes memory: by a pointer inside an argument. */
static void unified_behind_a_pointer(int changed) {
  cl_kernel kernel =
      build("typedef struct { ulong a; } S; kernel void k(S s) { ((global int*)s.a)[get_global_id(0)]++; }");
  int* shared = shared_memory(kBytes);
  for (int i = 0; i < kCount; i++) shared[i] = 6 + (changed && i == 77);
  const cl_bool yes = CL_TRUE;
  CL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, sizeof yes, &yes));
  CL(clSetKernelArg(kernel, 0, sizeof shared, &shared));
  launch_as_set(kernel);
  CL(clFinish(queue));
  expect(shared[kCount - 1], 7);
}

static void blocking_free_waits(int changed) {
  int* memory = on_device(kBytes);
  int* target = host_ints(0);
  copy_unified(CL_TRUE, memory, host_ints(4 + changed));
  launch_pointer(build(INCREMENT), memory);
  copy_unified(CL_FALSE, target, memory);
  CL(EXT(clMemBlockingFreeINTEL)(context, memory));
  expect(target[kCount - 1], 5);
}

static void pointers_in_shared_memory(int changed) {
  cl_kernel kernel = build("kernel void k(global ulong* a) { ((global int*)a[0])[get_global_id(0)] += 1; }");
  int* targets[] = {shared_memory(kBytes), shared_memory(kBytes)};
  int** table = (int**)shared_memory(64);
  const cl_bool yes = CL_TRUE;
  CL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, sizeof yes, &yes));
  memset(table, 0, 64);
  for (int i = 0; i < 2; i++) memset(targets[i], 0, kBytes);
  for (int round = 0; round < 3; round++) {
    table[0] = targets[(round + changed) % 2];
    launch_pointer(kernel, table);
    CL(clFinish(queue));
  }
  expect(targets[0][7] * 10 + targets[1][7], 21);
}

static void staged_in_host_memory(int changed) {
  int* staging = NEW(EXT(clHostMemAllocINTEL)(context, NULL, kBytes, 0, &err));
  for (int i = 0; i < kCount; i++) staging[i] = 6 + changed;
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kBytes, staging, &err));
  staging[2] = 30;
  CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, staging + 2, 0, NULL, NULL));
  launch(build(INCREMENT), buffer);
  const int* result = read_all(buffer);
  expect(result[0] + result[9], 38);
}

static void command_buffer_twice(int changed) {
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = buffer_of(changed);
  cl_command_buffer_khr commands = new_commands(0);
  CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  add_launch(commands, kernel, kCount, NULL, NULL);
  finalize(commands);
  run_commands(commands);
  CL(clFinish(queue));
  run_commands(commands);
  expect(read_all(buffer)[0], 2);
}

static void command_buffer(int changed) {
  cl_kernel kernel = build(INCREMENT);
  cl_mem first = buffer_of(0);
  cl_mem second = buffer_of(0);
  cl_command_buffer_khr commands = new_commands(0);
  const cl_uint filled = add_fill(commands, first, 4 + changed);
  const cl_uint copied = add_copy(commands, first, second, &filled);
  CL(clSetKernelArg(kernel, 0, sizeof second, &second));
  add_launch(commands, kernel, kCount, &copied, NULL);
  finalize(commands);
  CL(clSetKernelArg(kernel, 0, sizeof first, &first)); /* The command keeps its own argument. */
  CL(clReleaseKernel(kernel));
  for (int round = 0; round < 2; round++) {
    run_commands(commands);
    expect(read_all(first)[0] * 10 + read_all(second)[kCount - 1], 45);
  }
  CL(EXT(clReleaseCommandBufferKHR)(commands));
}

static void mutable_dispatch(int changed) {
  cl_kernel kernel = build(ADD);
  cl_mem first = buffer_of(0);
  cl_mem second = buffer_of(100);
  int step = 1;
  cl_mutable_command_khr launch;
  cl_command_buffer_khr commands = new_commands(kMutable);
  CL(clSetKernelArg(kernel, 0, sizeof first, &first));
  CL(clSetKernelArg(kernel, 1, sizeof step, &step));
  add_launch(commands, kernel, kCount, NULL, &launch);
  finalize(commands);
  run_commands(commands);
  CL(clFinish(queue));
  step = 20 + changed;
  update_argument(commands, launch, 0, sizeof second, &second);
  update_argument(commands, launch, 1, sizeof step, &step);
  run_commands(commands);
  expect(read_all(first)[0] + read_all(second)[0], 121);
  CL(EXT(clReleaseCommandBufferKHR)(commands));
}

static void mutable_offset(int changed) {
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = buffer_of(0);
  const size_t offset = 64 + changed;
  cl_mutable_command_khr launch;
  cl_command_buffer_khr commands = new_commands(kMutable);
  CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  updatable = kGlobalOffset;
  add_launch(commands, kernel, 64, NULL, &launch);
  finalize(commands);
  update(commands, (struct Update){launch, .work_dim = 1, .offset = &offset});
  run_commands(commands);
  const int* result = read_all(buffer);
  expect(result[63] * 10 + result[64], 1);
  CL(EXT(clReleaseCommandBufferKHR)(commands));
}

/* Before revision 0.9.5, only a launch had properties. */
static void early_command_buffer(int changed) {
  cl_int (*fill)(cl_command_buffer_khr, void*, cl_mem, const void*, size_t, size_t, size_t, cl_uint, const cl_uint*,
                 cl_uint*, void*) = fetch("clCommandFillBufferKHR");
  cl_mem buffer = buffer_of(0);
  const int value = 8 + changed;
  cl_command_buffer_khr commands = new_commands(0);
  CL(fill(commands, NULL, buffer, &value, sizeof value, 0, kBytes, 0, NULL, NULL, NULL));
  finalize(commands);
  run_commands(commands);
  expect(read_all(buffer)[kCount - 1], 8);
  CL(EXT(clReleaseCommandBufferKHR)(commands));
}

static void device_address(int changed) {
  cl_ulong first;
  cl_ulong second;
  cl_mem buffer = addressed_buffer(&first);
  addressed_buffer(&second);
  launch_address(build(INCREMENT), changed ? second : first);
  expect(read_all(buffer)[kCount - 1], 4);
}

static void semaphore(int changed) {
  cl_command_queue other = NEW(clCreateCommandQueue(context, device, 0, &err));
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = buffer_of(1);
  cl_semaphore_khr done = new_semaphore();
  if (!changed) wait_on(queue, done); /* Before its signal is enqueued. */
  launch_on(other, kernel, buffer, NULL);
  signal_on(other, done);
  expect(read_all(buffer)[0], 2);
  CL(EXT(clReleaseSemaphoreKHR)(done));
}

static void increment_shared(cl_mem buffer, int* data, int changed) {
  cl_kernel kernel = build(INCREMENT);
  for (int round = 1; round <= 2; round++) {
    data[5] = 10 * round + changed;
    launch(kernel, buffer);
    CL(clFinish(queue));
    expect(data[5] + data[6], 11 * round + 1);
  }
  expect(read_all(buffer)[5], 21);
  CL(clReleaseMemObject(buffer));
}

static void arm_host_import(int changed) {
  int* data = host_ints(0);
  increment_shared(NEW(EXT(clImportMemoryARM)(context, CL_MEM_READ_WRITE, NULL, data, kBytes, &err)), data, changed);
}

static void arm_descriptor_import(int changed) {
  const cl_import_properties_arm dma_buf[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0};
  int descriptor;
  int* data = shared_file(&descriptor, 0);
  increment_shared(NEW(EXT(clImportMemoryARM)(context, CL_MEM_READ_WRITE, dma_buf, &descriptor, kBytes, &err)), data,
                   changed);
}

static void qualcomm_host_pointer(int changed) {
  cl_mem_ion_host_ptr ion = {{CL_MEM_ION_HOST_PTR_QCOM, CL_MEM_HOST_UNCACHED_QCOM}, 0, NULL};
  ion.ion_hostptr = shared_file(&ion.ion_filedesc, 4 + changed);
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM, kBytes, &ion, &err));
  launch(build(INCREMENT), buffer);
  int* mapped = map_all(buffer, CL_MAP_READ);
  expect(mapped == ion.ion_hostptr ? mapped[kCount - 1] : 0, 5);
  unmap(buffer, mapped);
  CL(clFinish(queue));
}

static void external_memory(int changed) {
  int descriptor;
  int* data = shared_file(&descriptor, 0);
  cl_mem buffer = external_buffer(descriptor);
  cl_kernel kernel = build(INCREMENT);
  data[5] = 30 + changed;
  acquire(buffer);
  launch(kernel, buffer);
  expect(read_all(buffer)[5], 31);
  release(buffer);
  CL(clFinish(queue));
  expect(data[5] + data[6], 32);
}

static void random_data_after_a_build(int changed) {
  srand(7 + changed);
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = buffer_of(rand());
  launch(kernel, buffer);
  read_all(buffer);
}

MAIN(CASE(random_data_after_a_build), CASE(unified_copies), CASE(unified_shared_and_host),
     CASE(unified_behind_a_pointer), CASE(command_buffer), CASE(blocking_free_waits), CASE(pointers_in_shared_memory),
     CASE(staged_in_host_memory), CASE(command_buffer_twice), CASE(mutable_dispatch), CASE(mutable_offset),
     CASE(early_command_buffer), CASE(device_address), CASE(semaphore), CASE(arm_host_import),
     CASE(arm_descriptor_import), CASE(qualcomm_host_pointer), CASE(external_memory))
