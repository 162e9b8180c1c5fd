/* Correct programs that send bytes which they never set, or which vary from run to run. With a second argument, each
 * changes a byte that is the same in every run. */
#include <malloc.h>
#include <sys/resource.h>
#include <time.h>

#include "case.h"

static void upload(const void* bytes, size_t size) {
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &err));
  CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
  CL(clReleaseMemObject(buffer));
}

static void* volatile kept_block;

static void* allocate(int way, size_t size) {
  void* block = NULL;
  switch (way) {
    case 0:
      return malloc(size);
    case 1:
      return aligned_alloc(64, size);
    case 2:
      return memalign(32, size);
    case 3:
      return posix_memalign(&block, 16, size) == 0 ? block : NULL;
    case 4:
      return valloc(size);
    case 5:
      return realloc(kept_block = malloc(8), size);
    default:
      return reallocarray(NULL, size / 4, 4);
  }
}

/* Sizes for the thread's cache, the bins and the allocator's own pages, each where an earlier block has been. */
static void heap(int changed) {
  for (int way = 0; way < 7; way++) {
    for (size_t size = 64; size <= 256 << 10; size *= 16) {
      for (int round = 0; round < 3; round++) {
        char* block = kept_block = allocate(way, size);
        block[0] = (char)changed;
        if (round == 2) upload(block, size);
        memset(kept_block, getpid() | 1, size);
        free(kept_block);
      }
    }
  }
}

static void huge_block(int changed) {
  const size_t size = (size_t)1 << 29;
  struct rusage before;
  struct rusage after;
  getrusage(RUSAGE_SELF, &before);
  char* block = kept_block = realloc(kept_block = malloc(size / 2), size);
  getrusage(RUSAGE_SELF, &after);
  expect(after.ru_maxrss - before.ru_maxrss < (long)(size / 4 / 1024), 1);
  upload(block + size - 64, 64);
  free(block);
}

static cl_kernel kernel;

static void make_kernel(void) { kernel = build("kernel void k(global int* a, long16 v) {}"); }

static __attribute__((noinline)) void set_lanes(int changed) {
  cl_long lanes[16];
  lanes[0] = changed;
  CL(clSetKernelArg(kernel, 1, sizeof lanes, lanes));
}

/* The lanes lie where the call before has had its frames. */
static void stack(int changed) {
  make_kernel();
  cl_mem buffer = buffer_of(0);
  CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  if (clFinish(queue) == CL_SUCCESS) set_lanes(changed);
  launch(kernel, buffer);
}

static void seeded_by_the_time(int changed) {
  struct {
    float position;
    int id;
  } particles[256];
  srand((unsigned)time(NULL));
  for (int i = 0; i < 256; i++) {
    particles[i].position = (float)rand() / (float)RAND_MAX;
    particles[i].id = i + (changed && i == 100);
  }
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof particles, particles, &err));
  void* mapped = NEW(
      clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, sizeof particles, 0, NULL, NULL, &err));
  expect(memcmp(mapped, (void*)particles, sizeof particles), 0);
  unmap(buffer, mapped);
  CL(clFinish(queue));
}

static void coin_for_each_launch(int changed) {
  cl_kernel toss = build("kernel void k(global int* a, int coin, int round) {}");
  cl_mem buffer = buffer_of(0);
  srand((unsigned)getpid());
  for (int i = 0; i < 40; i++) {
    const int values[] = {rand() / 256 % 2, i + (changed && i == 20)};
    for (int k = 0; k < 2; k++) CL(clSetKernelArg(toss, k + 1, sizeof(int), &values[k]));
    launch(toss, buffer);
  }
  CL(clFinish(queue));
}

MAIN(CASE(heap), CASE(huge_block), CASE(stack), CASE(seeded_by_the_time), CASE(coin_for_each_launch))
