/* Programs that fork, crash, or work in exit handlers. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "case.h"

static void count_from(int start) {
  cl_mem buffer = buffer_of(start);
  launch(build(INCREMENT), buffer);
  expect(read_all(buffer)[7], start + 1);
}

static void wait_for_children(void) {
  for (int status = 0; wait(&status) > 0;) expect(status, 0);
}

/* Three children begin alike, run at once in an order that differs from run to run, and leave by _exit. */
static int fork_workers(int last_start) {
  for (int i = 0; i < 3; i++) {
    if (fork() != 0) continue;
    usleep(getpid() * 7919L % 30000);
    open_device();
    count_from(i < 2 ? 10 : last_start);
    fflush(stdout);
    _exit(0);
  }
  wait_for_children();
  return 0;
}

/* A driver's threads don't survive a fork, so the child only asks about what it has inherited. */
static void fork_after_use(int unused) {
  count_from(1);
  if (fork() == 0) {
    cl_uint units = 0;
    CL(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    _exit(units == 0);
  }
  wait_for_children();
  count_from(2);
}

static void close_descriptors(int unused) {
  for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
  FILE* other = tmpfile();
  count_from(3);
  expect(fseek(other, 0, SEEK_END) + ftell(other), 0);
}

/* The stack and the heap hold what the driver left there: alike in two runs, and not in a replay. */
static __attribute__((noinline)) void launch_with_litter(cl_kernel kernel, cl_mem buffer, int value) {
  int on_stack[128];
  on_stack[0] = value;
  CL(clSetKernelArg(kernel, 1, sizeof on_stack, on_stack));
  launch(kernel, buffer);
}
static void bytes_never_set(int changed) {
  cl_kernel kernel = build(
      "typedef struct { int v[128]; } A; kernel void k(global int* a, A s) { if (!get_global_id(0)) a[0] += s.v[0]; }");
  int* on_heap = malloc(kBytes);
  on_heap[0] = 1;
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kBytes, on_heap, &err));
  expect(memcmp(read_all(buffer), on_heap, kBytes), 0);
  launch_with_litter(kernel, buffer, 2 + changed);
  free(on_heap);
  expect(read_all(buffer)[0], 3);
}

static cl_mem kept;
static void at_exit(void) {
  printf("%d\n", read_all(kept)[7]);
  CL(clReleaseMemObject(kept));
}
static void work_in_exit_handler(int unused) {
  kept = buffer_of(4);
  atexit(at_exit);
}

/* The handler is older than all of the driver's, so it runs after them. */
static int wait_in_early_exit_handler(void) {
  atexit(at_exit);
  open_device();
  kept = buffer_of(4);
  launch(build(INCREMENT), kept);
  return 0;
}

static int fatal_signal;
static void* kill_soon(void* unused) {
  usleep(300000);
  kill(getpid(), fatal_signal);
  return NULL;
}

/* The signal comes while the program waits for a user event that nobody sets. */
static int die_in_call(int number) {
  open_device();
  for (int i = 0; i < 3000; i++) CL(clFinish(queue));
  cl_event never = NEW(clCreateUserEvent(context, &err));
  pthread_t thread;
  signal(fatal_signal = number, SIG_DFL);
  pthread_create(&thread, NULL, kill_soon, NULL);
  return clWaitForEvents(1, &never);
}

/* Each word of a buffer of `mebibytes` is new, so nothing in the trace repeats or compresses. */
static int large(size_t mebibytes, int rounds) {
  const size_t size = mebibytes << 20;
  const size_t words = size / sizeof(cl_ulong);
  cl_ulong* data = malloc(size);
  cl_ulong state = 1;
  open_device();
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &err));
  for (int round = 0; round < rounds; round++) {
    cl_ulong sum = 0;
    for (size_t i = 0; i < words; i++) {
      state ^= state << 13, state ^= state >> 7, state ^= state << 17;
      sum += data[i] = state;
    }
    CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
    for (size_t i = 0; i < words; i++) data[i] = 0;
    CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
    for (size_t i = 0; i < words; i++) sum -= data[i];
    expect((long)sum, 0);
  }
  free(data);
  puts("ok");
  return 0;
}

int main(int argc, char** argv) {
  static const struct NamedCase cases[] = {CASE(fork_after_use), CASE(close_descriptors), CASE(bytes_never_set),
                                           CASE(work_in_exit_handler)};
  if (argc == 2 && strcmp(argv[1], "wait_at_exit") == 0) return wait_in_early_exit_handler();
  if (argc == 3 && strcmp(argv[1], "workers") == 0) return fork_workers(atoi(argv[2]));
  if (argc == 3 && strcmp(argv[1], "die") == 0) return die_in_call(atoi(argv[2]));
  if (argc == 4 && strcmp(argv[1], "large") == 0) return large(atoi(argv[2]), atoi(argv[3]));
  return run_case(argc, argv, cases, sizeof cases / sizeof *cases);
}
