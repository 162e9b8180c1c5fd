/* Wrong uses of extension functions. With a second argument, each is fixed. */
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming)
#include "fetched.h"

static volatile int seen;

static int* zeroed(int* memory) {
  copy_unified(CL_TRUE, memory, host_ints(0));
  return memory;
}

static void host_reads_device_memory(int fixed) { seen = zeroed(fixed ? shared_memory(kBytes) : on_device(kBytes))[0]; }

static void host_reads_shared_memory_early(int fixed) {
  int* shared = zeroed(shared_memory(kBytes));
  launch_pointer(build(INCREMENT), shared);
  if (fixed) CL(clFinish(queue));
  seen = shared[100];
  CL(clFinish(queue));
  expect(seen, 1);
}

static void frees_memory_in_use(int fixed) {
  int* memory = zeroed(on_device(kBytes));
  launch_pointer(build(INCREMENT), memory);
  CL((fixed ? EXT(clMemBlockingFreeINTEL) : EXT(clMemFreeINTEL))(context, memory));
  CL(clFinish(queue));
}

static void kernel_overruns_unified_memory(int fixed) {
  launch_pointer(build(INCREMENT), zeroed(on_device(kBytes)) + !fixed);
  CL(clFinish(queue));
}

static void kernel_reads_unset_device_memory(int fixed) {
  int* memory = on_device(kBytes);
  launch_pointer(build("kernel void k(global int* a) { if (a[get_global_id(0)] > 3) a[get_global_id(0)] = 0; }"),
                 fixed ? zeroed(memory) : memory);
  CL(clFinish(queue));
}

static void command_lacks_a_sync_point(int fixed) {
  queue = NEW(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &err));
  cl_mem first = buffer_of(0);
  cl_command_buffer_khr commands = new_commands(0);
  const cl_uint filled = add_fill(commands, first, 4);
  add_copy(commands, first, buffer_of(0), fixed ? &filled : NULL);
  finalize(commands);
  run_commands(commands);
  CL(clFinish(queue));
}

static void command_overruns_its_buffer(int fixed) {
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = buffer_of(0);
  cl_command_buffer_khr commands = new_commands(0);
  CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  add_launch(commands, kernel, kCount + !fixed, NULL, NULL);
  finalize(commands);
  run_commands(commands);
  CL(clFinish(queue));
}

static void address_of_a_released_buffer(int fixed) {
  cl_ulong address;
  cl_mem buffer = addressed_buffer(&address);
  if (!fixed) CL(clReleaseMemObject(buffer));
  launch_address(build(INCREMENT), address);
  CL(clFinish(queue));
}

static void queues_without_a_wait(int fixed) {
  cl_command_queue other = NEW(clCreateCommandQueue(context, device, 0, &err));
  cl_mem buffer = buffer_of(1);
  cl_semaphore_khr done = new_semaphore();
  launch_on(other, build(INCREMENT), buffer, NULL);
  signal_on(other, done);
  if (fixed) wait_on(queue, done);
  read_all(buffer);
  CL(clFinish(other));
}

static void signals_twice(int fixed) {
  cl_semaphore_khr done = new_semaphore();
  signal_on(queue, done);
  if (fixed) wait_on(queue, done);
  signal_on(queue, done);
  CL(clFinish(queue));
}

static void external_memory_is_not_acquired(int fixed) {
  int descriptor;
  shared_file(&descriptor, 0);
  cl_mem buffer = external_buffer(descriptor);
  if (fixed) acquire(buffer);
  launch(build(INCREMENT), buffer);
  CL(clFinish(queue));
}

static void imported_memory_is_gone(int fixed) {
  int descriptor;
  int* data = shared_file(&descriptor, 0);
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = NEW(EXT(clImportMemoryARM)(context, CL_MEM_READ_WRITE, NULL, data, kBytes, &err));
  launch(kernel, buffer);
  if (fixed) CL(clFinish(queue));
  munmap(data, kBytes);
  clFinish(queue);
}

MAIN(CASE(host_reads_device_memory), CASE(host_reads_shared_memory_early), CASE(frees_memory_in_use),
     CASE(kernel_overruns_unified_memory), CASE(kernel_reads_unset_device_memory), CASE(command_lacks_a_sync_point),
     CASE(command_overruns_its_buffer), CASE(address_of_a_released_buffer), CASE(queues_without_a_wait),
     CASE(signals_twice), CASE(external_memory_is_not_acquired), CASE(imported_memory_is_gone))
