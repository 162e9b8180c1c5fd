/* Programs whose results are easy to miss in a rerun. Most have a kernel that alone writes new memory. */
#include "case.h"

#define SOURCE "kernel void k(global int* a) { int i = get_global_id(0); if (i < COUNT) a[i] = VALUE; }"

static void fill(const char* options) {
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_WRITE_ONLY, kBytes, NULL, &err));
  launch(build_with(SOURCE, options), buffer);
  read_all(buffer);
}

static void sevens(int unused) { fill("-DCOUNT=4096 -DVALUE=7"); }
static void zeros(int unused) { fill("-DCOUNT=4096 -DVALUE=(i==0)"); }
static void marks(int unused) { fill("-DCOUNT=4096 -DVALUE=(i?0xa7a7a7a7:1)"); }
static void short_list(int unused) { fill("-DCOUNT=100 -DVALUE=7"); }

static void never_read(int unused) {
  cl_mem buffer = buffer_of(1);
  read_all(buffer);
  launch(build(INCREMENT), buffer);
  CL(clFinish(queue));
}

static void coarse_svm(int unused) {
  size_t global = kCount;
  int* svm = clSVMAlloc(context, CL_MEM_READ_WRITE, kBytes, 0);
  cl_kernel kernel = build_with(SOURCE, "-DCOUNT=4096 -DVALUE=(i?0xa7a7a7a7:1)");
  CL(clSetKernelArgSVMPointer(kernel, 0, svm));
  CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
  CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, kBytes, 0, NULL, NULL));
  CL(clEnqueueSVMUnmap(queue, svm, 0, NULL, NULL));
  CL(clFinish(queue));
}

/* This one is right only on a device that works in the host's memory. */
static void host_ptr_without_map(int unused) {
  int* host = host_ints(1);
  launch(build_with(SOURCE, "-DCOUNT=4096 -DVALUE=7"),
         NEW(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, kBytes, host, &err)));
  CL(clFinish(queue));
  expect(host[kCount - 1], 7);
  read_all(buffer_of(2));
}

/* A write sends what a pending read is to bring, between other bytes. NVIDIA's driver gets that wrong. */
static void relay_in(int* staging, int waits) {
  cl_mem from = buffer_of(5);
  cl_mem to = NEW(clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, NULL, &err));
  CL(clEnqueueReadBuffer(queue, from, waits, 0, 256, staging + 8, 0, NULL, NULL));
  launch(build(INCREMENT), from);
  CL(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, kBytes, staging, 0, NULL, NULL));
  expect(read_all(to)[8], 5);
}

static void relay(int unused) { relay_in(host_ints(3), 0); }
static void relay_after_wait(int unused) { relay_in(host_ints(3), 1); }
static void relay_in_mapping(int unused) { relay_in(map_all(buffer_of(3), CL_MAP_WRITE), 0); }

MAIN(CASE(sevens), CASE(zeros), CASE(marks), CASE(short_list), CASE(never_read), CASE(coarse_svm),
     CASE(host_ptr_without_map), CASE(relay), CASE(relay_after_wait), CASE(relay_in_mapping))
