/* Programs in which more happens on the host than their calls show. A second argument changes some. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

#include "case.h"

#define PRINTS "kernel void k(global int* a) { if (get_global_id(0) == 0) printf(\"kernel has %d\\n\", a[0]++); }"

static void kernel_prints(int unused) {
  cl_kernel kernel = build(PRINTS);
  cl_mem buffer = buffer_of(5);
  for (int i = 0; i < 3; i++) {
    printf("round %d\n", i);
    if (i == 1) fflush(stdout);
    launch(kernel, buffer);
    CL(clFinish(queue));
  }
}

static void kernel_prints_behind_a_user_event(int unused) {
  cl_event gate = NEW(clCreateUserEvent(context, &err));
  CL(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
  launch(build(PRINTS), buffer_of(5));
  puts("before");
  fflush(stdout);
  CL(clSetUserEventStatus(gate, CL_COMPLETE));
  CL(clFinish(queue));
}

static void* chat(void* unused) {
  for (int i = 0; i < 100 && write(STDOUT_FILENO, ".", 1) == 1; i++) usleep(100);
  return NULL;
}
static void kernel_prints_beside_a_thread(int unused) {
  cl_kernel kernel = build(PRINTS);
  cl_mem buffer = buffer_of(5);
  pthread_t thread;
  pthread_create(&thread, NULL, chat, NULL);
  for (int i = 0; i < 3; i++) launch(kernel, buffer);
  CL(clFinish(queue));
  pthread_join(thread, NULL);
}

struct NativeJob {
  union {
    cl_mem handle;
    int* data;
  } buffer;
  int* earlier;
  int step;
};
static int native_sum;
static void CL_CALLBACK add(void* argument) {
  const struct NativeJob* job = argument;
  job->earlier[0] += 100;
  native_sum = job->buffer.data[7] + job->earlier[0];
  for (int i = 0; i < kCount; i++) job->buffer.data[i] += job->step;
}
static void native_kernel(int changed) {
  struct NativeJob job = {.buffer.handle = buffer_of(5), .earlier = host_ints(0), .step = changed ? 3 : 2};
  const void* place = &job.buffer;
  cl_event gate = NEW(clCreateUserEvent(context, &err));
  launch(build(INCREMENT), job.buffer.handle);
  CL(clEnqueueReadBuffer(queue, job.buffer.handle, CL_FALSE, 0, kBytes, job.earlier, 0, NULL, NULL));
  CL(clEnqueueNativeKernel(queue, add, &job, sizeof job, 1, &job.buffer.handle, &place, 1, &gate, NULL));
  CL(clSetUserEventStatus(gate, CL_COMPLETE));
  CL(clFinish(queue));
  printf("sum %d\n", native_sum);
}

static int native_has_run;
static void CL_CALLBACK signal_host(void* none) { __atomic_store_n(&native_has_run, none == NULL, __ATOMIC_SEQ_CST); }
static void native_kernel_is_the_only_wait(int unused) {
  CL(clEnqueueNativeKernel(queue, signal_host, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
  CL(clFlush(queue));
  while (!__atomic_load_n(&native_has_run, __ATOMIC_SEQ_CST)) usleep(1000);
}

static void CL_CALLBACK fill_source(void* source) {
  cl_uint units = 0;
  usleep(20000);
  CL(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
  (*(int**)source)[7] = 42;
}
static void native_kernel_fills_a_source(int unused) {
  cl_mem buffer = buffer_of(0);
  int* source = host_ints(1);
  CL(clEnqueueNativeKernel(queue, fill_source, (void*)&source, sizeof source, 0, NULL, NULL, 0, NULL, NULL));
  CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, source, 0, NULL, NULL));
  expect(read_all(buffer)[7], 42);
}

/* Sleeps until the value is there. */
__attribute__((no_sanitize("thread"))) static void sleep_for(const volatile int* data, int value) {
  CL(clFlush(queue));
  int naps = 0;
  do {
    usleep(5000);
  } while (data[kCount - 1] != value && ++naps < 1000);
  usleep(5000);
  printf("saw %d\n", data[kCount - 1]);
}
static int* read_and_sleep(cl_mem buffer, int* host, int value) {
  CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 0, NULL, NULL));
  sleep_for(host, value);
  return host;
}

static void never_waits(int unused) { read_and_sleep(buffer_of(5), host_ints(0), 5); }

static void waits_after_use(int unused) {
  int* host = host_ints(0);
  for (int i = 1; i <= 3; i++) read_and_sleep(buffer_of(i), host, i);
  CL(clFinish(queue));
}

static void sleeps_for_shared_memory(int unused) {
  int* shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, kBytes, 0);
  const int value = 8;
  CL(clEnqueueSVMMemFill(queue, shared, &value, sizeof value, kBytes, 0, NULL, NULL));
  sleep_for(shared, value);
}

static void never_waits_and_reuses(int unused) { read_and_sleep(buffer_of(5), host_ints(0), 5)[0] = 6; }

static void changes_results_before_the_wait(int unused) {
  read_and_sleep(buffer_of(5), host_ints(0), 5)[0] *= 2;
  CL(clFinish(queue));
}

static void changes_source(int changed) {
  cl_mem buffer = buffer_of(0);
  int* host = host_ints(5);
  CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 0, NULL, NULL));
  if (changed) host[7] = 99;
  CL(clFinish(queue));
}

static void changes_source_and_reads_into_it(int changed) {
  cl_mem buffer = buffer_of(0);
  cl_kernel kernel = build(INCREMENT);
  int* host = host_ints(5);
  CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 0, NULL, NULL));
  if (changed) host[7] = 99;
  launch(kernel, buffer);
  CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, kBytes, host, 0, NULL, NULL));
  expect(host[8], 6);
}

static void writes_shared_memory_between_launches(int changed) {
  int* shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, kBytes, 0);
  memset(shared, 0, kBytes);
  cl_kernel kernel = build("kernel void k(global int* a, int i) { a[i + 1] = a[i] + 1; }");
  const size_t one = 1;
  CL(clSetKernelArgSVMPointer(kernel, 0, shared));
  for (int i = 0; i < 2048; i += 1024) {
    shared[i] = i != 0 && changed ? 8 : 7;
    CL(clSetKernelArg(kernel, 1, sizeof i, &i));
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
  }
  CL(clFinish(queue));
}

/* The user event is set after the write is queued, then before; or the other way round. */
static void gated_writes(int swapped) {
  cl_mem buffer = buffer_of(0);
  for (int round = 0; round < 2; round++) {
    const int late = round == swapped;
    int* host = host_ints(late ? -1 : round);
    cl_event gate = NEW(clCreateUserEvent(context, &err));
    if (!late) CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 1, &gate, NULL));
    for (int i = 0; i < kCount && late; i++) host[i] = round;
    if (late) CL(clSetUserEventStatus(gate, CL_COMPLETE));
    expect(read_all(buffer)[7], round);
  }
}

static int supplied;
static void supply_page(int signal, siginfo_t* info, void* unused) {
  int* page = (int*)((uintptr_t)info->si_addr & ~(uintptr_t)4095);
  if (mprotect(page, 4096, PROT_READ | PROT_WRITE) != 0) _exit(9);
  for (int i = 0; i < 1024; i++) page[i] = supplied;
}
static void pages_on_demand(int changed) {
  supplied = changed ? 7 : 6;
  cl_mem buffer = buffer_of(0);
  int* source = mmap(NULL, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int* target = mmap(NULL, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = supply_page, .sa_flags = SA_SIGINFO}, NULL);
  CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kBytes, source, 0, NULL, NULL));
  supplied = 0;
  CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, kBytes, target, 0, NULL, NULL));
  expect(target[2000], 6);
}

/* Each launch changes one page of 2 MiB. A changed program writes there in between. */
static void tiles_of_a_host_ptr(int changed) {
  const size_t tiles = 512;
  const size_t count = 1024;
  int* host = memset(aligned_alloc(4096, tiles * 4096), 0, tiles * 4096);
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, tiles * 4096, host, &err));
  cl_kernel kernel = build(INCREMENT);
  CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  for (size_t tile = 0; tile < tiles; tile += 32) {
    const size_t offset = tile * count;
    if (tile == 448) host[3000] = changed ? 8 : 7;
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &count, NULL, 0, NULL, NULL));
    CL(clFinish(queue));
    expect(host[offset + 5], 1);
  }
}

static void svm_atomics(int unused) {
  int* shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, kBytes, 0);
  cl_kernel kernel = build(INCREMENT);
  const size_t count = kCount;
  CL(clSetKernelArgSVMPointer(kernel, 0, shared));
  CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  CL(clFinish(queue));
}

static void plain_memory_as_svm(int unused) {
  cl_kernel kernel = build(INCREMENT);
  const size_t count = kCount;
  CL(clSetKernelArgSVMPointer(kernel, 0, host_ints(5)));
  CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  CL(clFinish(queue));
}

MAIN(CASE(kernel_prints), CASE(kernel_prints_behind_a_user_event), CASE(kernel_prints_beside_a_thread),
     CASE(native_kernel), CASE(native_kernel_is_the_only_wait), CASE(native_kernel_fills_a_source), CASE(never_waits),
     CASE(waits_after_use), CASE(sleeps_for_shared_memory), CASE(never_waits_and_reuses),
     CASE(changes_results_before_the_wait), CASE(changes_source), CASE(changes_source_and_reads_into_it),
     CASE(writes_shared_memory_between_launches), CASE(gated_writes), CASE(pages_on_demand), CASE(tiles_of_a_host_ptr),
     CASE(svm_atomics), CASE(plain_memory_as_svm))
